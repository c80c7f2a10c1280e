package dev.ranksum.device.cuda;

import dev.ranksum.data.RanksumException;
import dev.ranksum.device.SharedLibrary;
import java.nio.file.Files;
import java.nio.file.Path;
import jcuda.driver.JCudaDriver;

/** Finds and starts the NVIDIA driver. Nothing of JCuda is loaded on a machine without one. */
public final class CudaDriver {
  private static final String LIBRARY = "libcuda.so.1";
  private static final int OLDEST_VERSION = 12000;

  private static boolean started;

  private CudaDriver() {}

  /** Whether any part of a driver is here, working or not. */
  public static boolean isInstalled() {
    try {
      SharedLibrary _ = SharedLibrary.open(LIBRARY);
      return true;
    } catch (SharedLibrary.LoadException e) {
      return !e.isAbsent() || hasKernelModule();
    }
  }

  private static boolean hasKernelModule() {
    return Files.exists(Path.of("/dev/nvidiactl"));
  }

  public static int deviceCount() {
    start();
    int[] count = new int[1];
    CudaErrors.check(JCudaDriver.cuDeviceGetCount(count), "cuDeviceGetCount");
    if (count[0] == 0) {
      throw CudaErrors.failure(CudaErrors.NO_DEVICE, "cuDeviceGetCount");
    }
    return count[0];
  }

  /** The newest CUDA that the driver runs: 13000 for 13.0. */
  public static int version() {
    start();
    return versionOfStarted();
  }

  /** Machine code runs on any driver of its CUDA's major version, or of a later one. */
  static void requireRuns(String builtWith) {
    int version = version();
    if (version / 1000 < Integer.parseInt(builtWith.replaceFirst("\\..*", ""))) {
      throw RanksumException.unfit(
          "the kernels were built with CUDA %s, and this driver runs up to CUDA %s.%s"
              .formatted(builtWith, version / 1000, version % 1000 / 10),
          "Update the driver, or use the archive of `make dist`, which is built with CUDA 12.8");
    }
  }

  private static int versionOfStarted() {
    int[] version = new int[1];
    CudaErrors.check(JCudaDriver.cuDriverGetVersion(version), "cuDriverGetVersion");
    return version[0];
  }

  static SharedLibrary library() {
    try {
      return SharedLibrary.open(LIBRARY);
    } catch (SharedLibrary.LoadException e) {
      if (e.isAbsent() && !hasKernelModule()) {
        throw RanksumException.unfit(
            "no CUDA driver is installed (" + LIBRARY + " was not found)",
            "Run on a GPU node, or use --device host");
      }
      throw RanksumException.unfit(
          "the CUDA driver is broken: " + e.getMessage(),
          "Reinstall the NVIDIA driver, or put the directory of its libraries in LD_LIBRARY_PATH");
    }
  }

  private static synchronized void start() {
    if (started) {
      return;
    }
    if (library().find("cuInit").isEmpty()) {
      throw RanksumException.unfit(
          "the CUDA driver is broken: " + LIBRARY + " has no cuInit",
          "Reinstall the NVIDIA driver, and check LD_LIBRARY_PATH");
    }
    JCudaNatives.load("JCudaDriver", () -> JCudaDriver.setExceptionsEnabled(false));
    CudaErrors.check(JCudaDriver.cuInit(0), "starting the CUDA driver");
    if (versionOfStarted() < OLDEST_VERSION) {
      throw RanksumException.unfit(
          "the NVIDIA driver is too old for CUDA 12", "Install release 525 or a newer one");
    }
    started = true;
  }
}

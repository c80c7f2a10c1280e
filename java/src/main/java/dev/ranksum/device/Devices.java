package dev.ranksum.device;

import dev.ranksum.data.Choices;
import dev.ranksum.device.cuda.CudaDevice;
import dev.ranksum.device.cuda.CudaDriver;
import dev.ranksum.device.host.HostDevice;
import java.util.List;

/** Finds and opens devices. */
public final class Devices {
  /** What {@code --device} takes. */
  public static final List<String> CHOICES = List.of("auto", "cuda", "host");

  private Devices() {}

  /**
   * What {@code auto}, {@code cuda} or {@code host} means here. {@code auto} gives the host only
   * where no CUDA driver is installed; a broken one gives CUDA, which then fails to open.
   */
  public static DeviceKind resolve(String choice) {
    return switch (Choices.pick("device", choice, CHOICES, name -> name)) {
      case "cuda" -> DeviceKind.CUDA;
      case "host" -> DeviceKind.HOST;
      default -> CudaDriver.isInstalled() ? DeviceKind.CUDA : DeviceKind.HOST;
    };
  }

  /** How many devices this process sees: at least one, or it throws. */
  public static int visibleCount(DeviceKind kind) {
    return kind == DeviceKind.HOST ? 1 : CudaDriver.deviceCount();
  }

  /** Opens a device for one rank, current on the calling thread. The host ignores the ordinal. */
  public static Device open(DeviceKind kind, int ordinal) {
    return kind == DeviceKind.HOST ? new HostDevice() : CudaDevice.open(ordinal);
  }

  /** The newest CUDA version that the driver runs, such as 13.0. */
  public static String cudaVersion() {
    int version = CudaDriver.version();
    return version / 1000 + "." + version % 1000 / 10;
  }
}

package dev.ranksum.device;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.SystemFiles;
import java.nio.file.Files;
import java.nio.file.Path;

/** The installation's lib/native directory: kernels for both devices, and JCuda's libraries. */
public final class NativeLibraries {
  private static final String PROPERTY = "ranksum.native";

  private NativeLibraries() {}

  public static Path directory() {
    String directory = System.getProperty(PROPERTY);
    if (directory == null) {
      throw RanksumException.unfit(
          "the system property " + PROPERTY + " is not set",
          "Start the program with launch/ranksum, or set it to the installation's lib/native");
    }
    return Path.of(directory).toAbsolutePath();
  }

  /** A file of that directory, which must exist. */
  public static Path file(String name) {
    Path file = directory().resolve(name);
    if (!Files.isRegularFile(file)) {
      throw RanksumException.unfit(
          file + " is missing", "Run `make build`, or unpack the archive again");
    }
    return file;
  }

  public static SharedLibrary open(String name) {
    try {
      return SharedLibrary.open(file(name).toString());
    } catch (SharedLibrary.LoadException e) {
      throw RanksumException.unfit(
          "cannot load " + e.getMessage(), "Build ranksum on this kind of machine");
    }
  }

  /** Whether nvcc was there when this installation was built. */
  public static boolean hasCudaKernels() {
    return Files.isRegularFile(directory().resolve("ranksum-utility.fatbin"));
  }

  /** The release of the nvcc that built the kernels, such as 12.8. */
  public static String cudaVersion() {
    return SystemFiles.read(file("cuda-version")).strip();
  }
}

package dev.ranksum.device.cuda;

import dev.ranksum.data.RanksumException;
import dev.ranksum.device.NativeLibraries;
import java.nio.file.Path;
import jcuda.JCudaVersion;
import jcuda.LibUtils;

/** Makes JCuda load its JNI libraries from lib/native. */
final class JCudaNatives {
  private static final String TEMPORARY = "java.io.tmpdir";

  private JCudaNatives() {}

  /**
   * Runs {@code initialise}, which first touches the class that loads the library {@code name}.
   * JCuda looks in java.library.path, and then for a copy in the temporary directory, which it
   * would otherwise unpack there: unsafe when several JVMs start at once.
   */
  static synchronized void load(String name, Runnable initialise) {
    String versioned = LibUtils.createPlatformLibraryName(name + "-" + JCudaVersion.get());
    Path file = NativeLibraries.file(LibUtils.createLibraryFileName(versioned));
    String temporary = System.getProperty(TEMPORARY);
    System.setProperty(TEMPORARY, NativeLibraries.directory().toString());
    try {
      initialise.run();
    } catch (LinkageError e) {
      String reason =
          String.valueOf(e.getMessage())
              .lines()
              .filter(line -> line.contains(file.toString()))
              .findFirst()
              .orElse(e.getClass().getSimpleName());
      throw RanksumException.unfit(
          "cannot load " + file + " (" + reason + ")", "`ldd` on that file shows what it lacks");
    } finally {
      System.setProperty(TEMPORARY, temporary);
    }
  }
}

package dev.ranksum.collective;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Sha256;
import dev.ranksum.device.NativeFunction;
import dev.ranksum.device.SharedLibrary;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Map;

/** The files that users name after a back end's colon. */
public final class UserFiles {
  private UserFiles() {}

  /** The absolute path. */
  public static Path resolve(String path) {
    // A shell expands a tilde only at the start of a word, and here it follows the colon.
    String expanded =
        path.startsWith("~/") ? System.getProperty("user.home") + path.substring(1) : path;
    try {
      return Path.of(expanded).toAbsolutePath();
    } catch (InvalidPathException e) {
      throw RanksumException.badInput("'" + path + "' is not a path: " + e.getReason());
    }
  }

  /** Opens a file, or a bare name for the loader to search for. */
  public static SharedLibrary openLibrary(String path, boolean isolated) {
    Path file = resolve(path);
    if (Files.exists(file) && !Files.isRegularFile(file)) {
      throw RanksumException.badInput(path + " is not a file. Name the library itself");
    }
    String name = Files.exists(file) || path.contains("/") ? file.toString() : path;
    try {
      return isolated ? SharedLibrary.openIsolated(name) : SharedLibrary.open(name);
    } catch (SharedLibrary.LoadException e) {
      throw RanksumException.badInput(
          e.isAbsent()
              ? "the library " + name + " does not exist"
              : "cannot load the library " + name + ": " + e.getMessage());
    }
  }

  /** The path, with links resolved, and the hash of the file that supplies a function. */
  public static Map<String, String> factsOf(NativeFunction function) {
    Path supplier = SharedLibrary.fileOf(function);
    try {
      return Map.of("path", supplier.toRealPath().toString(), "sha256", Sha256.of(supplier));
    } catch (IOException e) {
      throw RanksumException.unfit("cannot find " + supplier + " again: " + e, "Leave it in place");
    }
  }
}

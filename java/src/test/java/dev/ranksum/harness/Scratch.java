package dev.ranksum.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Stream;

/** Temporary directories that go when the tests end. */
public final class Scratch {
  private static final Path ROOT = create(Path.of(System.getProperty("java.io.tmpdir")));

  static {
    Runtime.getRuntime().addShutdownHook(new Thread(Scratch::deleteAll));
  }

  private Scratch() {}

  public static Path directory() {
    return create(ROOT);
  }

  /** A new file with this text. */
  public static Path file(String name, String text) {
    try {
      return Files.writeString(directory().resolve(name), text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Path create(Path parent) {
    try {
      return Files.createTempDirectory(parent, "test");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void deleteAll() {
    try (Stream<Path> files = Files.walk(ROOT)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.deleteIfExists(file);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

package dev.ranksum.report;

import dev.ranksum.data.RanksumException;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.text.ParsePosition;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;

/** Makes directories that no other run has, and files that are never seen half written. */
public final class OutputFiles {
  private static final DateTimeFormatter STAMP =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HHmmss'Z'", Locale.ROOT).withZone(ZoneOffset.UTC);

  /** Writes a file's text. */
  public interface Content {
    void writeTo(Writer out) throws IOException;
  }

  private OutputFiles() {}

  /** Makes {@code root/2026-01-31T220000Z-label}, with a number after it if that is taken. */
  public static Path newDirectory(Path root, String label) {
    String name = STAMP.format(Instant.now()) + "-" + label;
    createDirectories(root);
    for (int attempt = 1; ; attempt++) {
      Path directory = root.resolve(attempt == 1 ? name : name + "-" + attempt);
      try {
        return Files.createDirectory(directory);
      } catch (FileAlreadyExistsException _) {
        // Another run took the name; mkdir is atomic, on NFS too.
      } catch (IOException e) {
        throw cannotWrite(directory, e);
      }
    }
  }

  /** The time in the name of a directory that {@link #newDirectory} made. */
  public static Optional<Instant> timeOf(Path name) {
    try {
      return Optional.of(Instant.from(STAMP.parse(name.toString(), new ParsePosition(0))));
    } catch (DateTimeException _) {
      return Optional.empty();
    }
  }

  public static void createDirectories(Path directory) {
    try {
      Files.createDirectories(directory);
    } catch (IOException e) {
      throw cannotWrite(directory, e);
    }
  }

  public static void delete(Path file) {
    try {
      Files.deleteIfExists(file);
    } catch (IOException e) {
      throw cannotWrite(file, e);
    }
  }

  /** Replaces a file atomically. */
  public static void replace(Path file, Content content) {
    String unique = Long.toHexString(ThreadLocalRandom.current().nextLong());
    Path draft = file.resolveSibling("." + file.getFileName() + "." + unique);
    try {
      try {
        // Unlike Files.newBufferedWriter, this writes half a surrogate pair as '?'.
        try (Writer out =
            new BufferedWriter(
                new OutputStreamWriter(Files.newOutputStream(draft), StandardCharsets.UTF_8))) {
          content.writeTo(out);
        }
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
      } finally {
        Files.deleteIfExists(draft);
      }
    } catch (IOException e) {
      throw cannotWrite(file, e);
    }
  }

  public static RanksumException cannotWrite(Path path, IOException cause) {
    return RanksumException.unfit(
        "cannot write " + path + ": " + reason(cause),
        "Choose a place that is writable and has room");
  }

  /** Says why in words: the JDK's message for the common failures is only the path. */
  public static String reason(IOException cause) {
    return switch (cause) {
      case NoSuchFileException _ -> "no such file or directory";
      case AccessDeniedException _ -> "permission denied";
      case FileAlreadyExistsException _ -> "a file is in the way";
      default -> String.valueOf(cause.getMessage());
    };
  }
}

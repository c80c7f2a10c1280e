package dev.ranksum.data;

import java.nio.file.Path;
import java.util.function.Supplier;

/** The refusals that the readers of options and files share. Each throws with exit code 2. */
public final class BadInput {
  private BadInput() {}

  public static void require(boolean holds, String otherwise) {
    if (!holds) {
      throw RanksumException.badInput(otherwise);
    }
  }

  /** Puts {@code source}, such as a file or a key, before any complaint of {@code reading}. */
  public static <T> T naming(Object source, Supplier<T> reading) {
    try {
      return reading.get();
    } catch (RanksumException e) {
      throw RanksumException.badInput(source + ": " + e.getMessage());
    }
  }

  public static void requireSize(Path file, long bytes, long most) {
    require(bytes <= most, file + " is over the limit of " + Sizes.format(most));
  }

  public static void requireFormat(Object file, long format, int newest) {
    require(
        format <= newest,
        "%s has format %s, and this ranksum reads up to format %s. Use a newer ranksum"
            .formatted(file, format, newest));
  }
}

package dev.ranksum.report;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One thing that went wrong.
 *
 * @param kind a short fixed word for scripts, such as {@code stale} or {@code crash}
 * @param culpritRank the rank at fault, where that is known
 * @param diagnosis the sentence shown to people
 * @param reproducer a command that repeats it
 */
public record Failure(
    String kind, @Nullable Integer culpritRank, String diagnosis, @Nullable String reproducer) {
  public Failure {
    Objects.requireNonNull(kind, "a failure has no kind");
    Objects.requireNonNull(diagnosis, "a failure has no diagnosis");
  }

  public static Failure of(String kind, String diagnosis, @Nullable String reproducer) {
    return new Failure(kind, null, diagnosis, reproducer);
  }
}

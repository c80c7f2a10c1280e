package dev.ranksum.report;

import dev.ranksum.data.Status;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One cell of the link matrix, between two ranks. It stands for both directions unless the reverse
 * is recorded too. Its status counts towards the run's.
 *
 * @param bandwidthGbs in 10^9 bytes per second
 */
public record Link(
    int from,
    int to,
    Status status,
    @Nullable Double latencyUs,
    @Nullable Double bandwidthGbs,
    @Nullable String note) {
  /** Starts the note of a link that was slow only beside other traffic, and so passes. */
  public static final String UNCONFIRMED = "unconfirmed: ";

  public Link {
    Objects.requireNonNull(status, "a link has no status");
  }

  public boolean unconfirmed() {
    return note != null && note.startsWith(UNCONFIRMED);
  }
}

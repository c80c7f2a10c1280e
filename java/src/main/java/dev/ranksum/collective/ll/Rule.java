package dev.ranksum.collective.ll;

import dev.ranksum.data.ElementType;
import org.jspecify.annotations.Nullable;

/**
 * A row of a tuning table.
 *
 * @param type null for every type that has no rows of its own
 * @param mapped whether it is for buffers that were allocated through the communicator
 * @param upToBytes {@link #UNLIMITED} in the last row of a series
 */
public record Rule(
    int ranks, @Nullable ElementType type, boolean mapped, long upToBytes, Choice choice) {
  public static final long UNLIMITED = Long.MAX_VALUE;

  boolean isInSeriesOf(Rule other) {
    return ranks == other.ranks && type == other.type && mapped == other.mapped;
  }
}

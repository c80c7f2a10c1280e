package dev.ranksum.plan;

import dev.ranksum.data.Labelled;
import org.jspecify.annotations.Nullable;

/**
 * A counter that one rank raises and one waits on: one direction of a channel, or a semaphore.
 *
 * @param number its place among those of its kind between the two ranks
 */
public record Channel(Kind kind, int from, int to, int number) {
  /** How the counter, and data that goes with it, is reached. */
  public enum Kind implements Labelled {
    MEMORY,
    PORT,
    SEMAPHORE
  }

  public Channel reversed() {
    return new Channel(kind, to, from, number);
  }

  public boolean isPort() {
    return kind == Kind.PORT;
  }

  // A record's own hash gives a large plan's channels only a few values, which slows the verifier.
  @Override
  public int hashCode() {
    return ((number * Plan.MAX_RANKS + from) * Plan.MAX_RANKS + to) * 0x9e3779b1 + kind.hashCode();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Channel that
        && kind == that.kind
        && from == that.from
        && to == that.to
        && number == that.number;
  }

  @Override
  public String toString() {
    return kind == Kind.SEMAPHORE
        ? "semaphore " + number + " of rank " + to
        : (isPort() ? "port" : "memory")
            + " channel "
            + number
            + " from rank "
            + from
            + " to rank "
            + to;
  }
}

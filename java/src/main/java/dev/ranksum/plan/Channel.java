package dev.ranksum.plan;

/**
 * A counter that one rank raises and one waits on: one direction of a channel, or a semaphore.
 *
 * @param number its place among those of its kind between the two ranks
 */
public record Channel(Kind kind, int from, int to, int number) {
  /** How the counter, and data that goes with it, is reached. */
  public enum Kind {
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

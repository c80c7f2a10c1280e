package dev.ranksum.scenario.timing;

/** Queues one call between two device addresses: a collective, or a floor in its place. */
@FunctionalInterface
public interface TimedStep {
  void queue(long input, long output);

  /** Queues what must follow the last call of a loop. */
  default void end() {}
}

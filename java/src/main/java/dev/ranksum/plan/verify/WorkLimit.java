package dev.ranksum.plan.verify;

import dev.ranksum.data.RanksumException;

/** Bounds the verifier's time and memory, whatever the plan. */
final class WorkLimit {
  /** Chunks in all buffers; also chunk accesses, and events, in one launch. */
  static final long MAX_ITEMS = 8_000_000;

  private static final long MAX_WORK = 3_000_000_000L;

  private long work;

  static void require(long count, long most, String things) {
    if (count > most) {
      throw RanksumException.badInput(
          "the plan is too large to verify: it needs more than " + most + " " + things);
    }
  }

  /** A unit is about one step along an edge of the graph. */
  void spend(long units) {
    work += units;
    require(work, MAX_WORK, "units of work");
  }
}

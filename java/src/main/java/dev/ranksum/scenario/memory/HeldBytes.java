package dev.ranksum.scenario.memory;

import java.util.List;
import java.util.stream.IntStream;

/**
 * Bytes that one rank holds, or a change in them.
 *
 * @param own what ranksum itself has reserved, which leaves out what a library allocates
 * @param observed what the system counts: all of the GPU's memory that is in use, or on the host
 *     device the resident memory of the rank's process
 */
record HeldBytes(long own, long observed) {
  /** Rank by rank. */
  static List<HeldBytes> change(List<HeldBytes> before, List<HeldBytes> after) {
    return IntStream.range(0, before.size())
        .mapToObj(
            rank ->
                new HeldBytes(
                    after.get(rank).own - before.get(rank).own,
                    after.get(rank).observed - before.get(rank).observed))
        .toList();
  }

  /** The largest of each figure. */
  static HeldBytes largest(List<HeldBytes> byRank) {
    return new HeldBytes(
        byRank.stream().mapToLong(HeldBytes::own).max().orElseThrow(),
        byRank.stream().mapToLong(HeldBytes::observed).max().orElseThrow());
  }
}

package dev.ranksum.job;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * How one rank swaps messages with others, and the all-gather built on that. MPI's own would serve
 * only one rank in a process, would spin while it waits, and could not say for whom.
 */
interface Exchange {
  /** Which collective a message belongs to. Members that are in step have the same signature. */
  record Purpose(String name, int signature) {
    void requireSame(int theirs, int rank) {
      if (theirs != signature) {
        throw new RankFailure.OutOfStep(
            ("this rank is in a %s and rank %s is in another collective."
                    + " Every rank must make the same calls in the same order")
                .formatted(name, rank));
      }
    }
  }

  /** Sends {@code out} to one rank, and waits for the message of another. */
  byte[] swap(int to, int from, Purpose purpose, byte[] out);

  /** Bruck's all-gather: after each round a member holds twice as many of the parts after it. */
  default List<byte[]> allGather(List<Integer> members, int own, String name, byte[] mine) {
    int n = members.size();
    Purpose purpose = new Purpose(name, 31 * name.hashCode() + members.hashCode());
    List<byte[]> parts = new ArrayList<>(List.of(mine));
    for (int distance = 1; distance < n; distance *= 2) {
      List<byte[]> some = parts.subList(0, Math.min(distance, n - distance));
      byte[] out = new Codec.Writer().list(some, Codec.Writer::bytes).done();
      int to = members.get((own - distance + n) % n);
      int from = members.get((own + distance) % n);
      parts.addAll(new Codec.Reader(swap(to, from, purpose, out)).list(Codec.Reader::bytes));
    }
    Collections.rotate(parts, own);
    return parts;
  }
}

package dev.ranksum.call;

import java.util.Optional;
import java.util.stream.IntStream;

/** An all-to-all whose parts differ in length. They lie in the order of the ranks, with no gaps. */
public record AllToAllV(PartLengths lengths) implements Movement {
  /** Who sends how much to whom. No rank sends or receives more than count times ranks in all. */
  public interface PartLengths {
    long length(Call call, int source, int receiver, int ranks);

    /** What a source sends to the ranks below {@code receiver}. */
    default long sentBefore(Call call, int source, int receiver, int ranks) {
      return IntStream.range(0, receiver).mapToLong(to -> length(call, source, to, ranks)).sum();
    }

    /** What a receiver gets from the ranks below {@code source}. */
    default long receivedBefore(Call call, int source, int receiver, int ranks) {
      return IntStream.range(0, source)
          .mapToLong(from -> length(call, from, receiver, ranks))
          .sum();
    }
  }

  @Override
  public String label() {
    return "alltoallv";
  }

  @Override
  public long inputCount(Call call, int rank, int ranks) {
    return lengths.sentBefore(call, rank, ranks, ranks);
  }

  @Override
  public long outputCount(Call call, int rank, int ranks) {
    return lengths.receivedBefore(call, ranks, rank, ranks);
  }

  @Override
  public Optional<Part> part(Call call, int source, int receiver, int ranks) {
    return Optional.of(
        new Part(
            source,
            lengths.sentBefore(call, source, receiver, ranks),
            receiver,
            lengths.receivedBefore(call, source, receiver, ranks),
            lengths.length(call, source, receiver, ranks)));
  }

  @Override
  public Split split() {
    return Split.BOTH;
  }
}

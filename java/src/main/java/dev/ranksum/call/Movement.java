package dev.ranksum.call;

import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** A collective that only moves data, so that any back end can build it from sends and receives. */
public interface Movement extends Collective {
  /** What one rank sends to another, or to itself. */
  Optional<Part> part(Call call, int source, int receiver, int ranks);

  /** What a rank sends, by receiver. */
  default List<Part> sends(Call call, int rank, int ranks) {
    return IntStream.range(0, ranks)
        .mapToObj(to -> part(call, rank, to, ranks))
        .flatMap(Optional::stream)
        .toList();
  }

  @Override
  default List<Part> parts(Call call, int rank, int ranks) {
    return IntStream.range(0, ranks)
        .mapToObj(from -> part(call, from, rank, ranks))
        .flatMap(Optional::stream)
        .toList();
  }

  @Override
  default String nameOf(Part part) {
    return "what rank " + part.source() + " sent to rank " + part.receiver();
  }
}

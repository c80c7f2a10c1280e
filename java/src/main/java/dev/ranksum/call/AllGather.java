package dev.ranksum.call;

import java.util.Optional;

/** Every rank gets all ranks' inputs, in the order of the ranks. */
public record AllGather() implements Movement {
  @Override
  public String label() {
    return "all_gather";
  }

  @Override
  public Optional<Part> part(Call call, int source, int receiver, int ranks) {
    return Optional.of(new Part(source, 0, receiver, call.count() * source, call.count()));
  }

  @Override
  public String nameOf(Part part) {
    return "rank " + part.source() + "'s block";
  }

  @Override
  public boolean hasSameBits() {
    return true;
  }

  @Override
  public Split split() {
    return Split.OUTPUT;
  }
}

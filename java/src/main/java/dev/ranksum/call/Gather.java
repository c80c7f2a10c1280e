package dev.ranksum.call;

import java.util.Optional;

/** The root gets all ranks' inputs, in the order of the ranks. */
public record Gather() implements Movement {
  @Override
  public String label() {
    return "gather";
  }

  @Override
  public Optional<Part> part(Call call, int source, int receiver, int ranks) {
    return receiver == call.root()
        ? Optional.of(new Part(source, 0, receiver, call.count() * source, call.count()))
        : Optional.empty();
  }

  @Override
  public String nameOf(Part part) {
    return "rank " + part.source() + "'s block";
  }

  @Override
  public boolean hasRoot() {
    return true;
  }

  @Override
  public Split split() {
    return Split.OUTPUT;
  }
}

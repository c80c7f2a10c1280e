package dev.ranksum.call;

import java.util.Optional;

/** Rank r gets part r of the root's input. */
public record Scatter() implements Movement {
  @Override
  public String label() {
    return "scatter";
  }

  @Override
  public Optional<Part> part(Call call, int source, int receiver, int ranks) {
    return source == call.root()
        ? Optional.of(new Part(source, call.count() * receiver, receiver, 0, call.count()))
        : Optional.empty();
  }

  @Override
  public String nameOf(Part part) {
    return "the shard";
  }

  @Override
  public boolean hasRoot() {
    return true;
  }

  @Override
  public Split split() {
    return Split.INPUT;
  }
}

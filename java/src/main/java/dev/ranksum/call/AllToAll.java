package dev.ranksum.call;

import java.util.Optional;

/** Part r of rank s's input becomes part s of rank r's output. */
public record AllToAll() implements Movement {
  @Override
  public String label() {
    return "alltoall";
  }

  @Override
  public Optional<Part> part(Call call, int source, int receiver, int ranks) {
    return Optional.of(
        new Part(source, call.count() * receiver, receiver, call.count() * source, call.count()));
  }

  @Override
  public Split split() {
    return Split.BOTH;
  }
}

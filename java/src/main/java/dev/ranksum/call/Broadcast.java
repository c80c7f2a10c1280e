package dev.ranksum.call;

import java.util.Optional;

/** Every rank gets the root's input. */
public record Broadcast() implements Movement {
  @Override
  public String label() {
    return "broadcast";
  }

  @Override
  public Optional<Part> part(Call call, int source, int receiver, int ranks) {
    return source == call.root()
        ? Optional.of(new Part(source, 0, receiver, 0, call.count()))
        : Optional.empty();
  }

  @Override
  public String nameOf(Part part) {
    return "the broadcast";
  }

  @Override
  public boolean hasRoot() {
    return true;
  }

  @Override
  public boolean hasSameBits() {
    return true;
  }
}

package dev.ranksum.call;

import java.util.Optional;

/** Each rank sends its input to the next, round a ring. */
public record SendRecv() implements Movement {
  @Override
  public String label() {
    return "sendrecv";
  }

  @Override
  public Optional<Part> part(Call call, int source, int receiver, int ranks) {
    return receiver == (source + 1) % ranks
        ? Optional.of(new Part(source, 0, receiver, 0, call.count()))
        : Optional.empty();
  }

  @Override
  public boolean worksInPlace() {
    return false;
  }
}

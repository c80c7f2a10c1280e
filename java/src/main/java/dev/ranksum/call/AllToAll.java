package dev.ranksum.call;

import java.util.Optional;

/** Part r of rank s's input becomes part s of rank r's output. */
public record AllToAll() implements Movement {
  @Override
  public String label() {
    return "alltoall";
  }

  @Override
  public long inputCount(Call call, int rank, int ranks) {
    return call.count() * ranks;
  }

  @Override
  public long outputCount(Call call, int rank, int ranks) {
    return call.count() * ranks;
  }

  @Override
  public Optional<Part> part(Call call, int source, int receiver, int ranks) {
    return Optional.of(
        new Part(source, call.count() * receiver, receiver, call.count() * source, call.count()));
  }

  @Override
  public boolean isSplitByRank() {
    return true;
  }

  @Override
  public boolean worksInPlace() {
    return false;
  }
}

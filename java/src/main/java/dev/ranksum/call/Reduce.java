package dev.ranksum.call;

import java.util.List;

/** The root gets the reduction of all ranks' inputs. */
public record Reduce() implements Collective {
  @Override
  public String label() {
    return "reduce";
  }

  @Override
  public List<Part> parts(Call call, int rank, int ranks) {
    return rank == call.root() ? List.of(new Part(rank, 0, rank, 0, call.count())) : List.of();
  }

  @Override
  public boolean hasRoot() {
    return true;
  }
}

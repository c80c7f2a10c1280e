package dev.ranksum.call;

import java.util.List;

/** Rank r gets part r of the reduction of all ranks' inputs. */
public record ReduceScatter() implements Collective {
  @Override
  public String label() {
    return "reduce_scatter";
  }

  @Override
  public List<Part> parts(Call call, int rank, int ranks) {
    return List.of(new Part(rank, call.count() * rank, rank, 0, call.count()));
  }

  @Override
  public String nameOf(Part part) {
    return "the shard";
  }

  @Override
  public Split split() {
    return Split.INPUT;
  }
}

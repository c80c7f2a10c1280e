package dev.ranksum.call;

import java.util.List;

/** Every rank gets the reduction of all ranks' inputs. */
public record AllReduce() implements Collective {
  @Override
  public String label() {
    return "all_reduce";
  }

  @Override
  public List<Part> parts(Call call, int rank, int ranks) {
    return List.of(new Part(rank, 0, rank, 0, call.count()));
  }

  @Override
  public double busFactor(int ranks) {
    return 2.0 * (ranks - 1) / ranks;
  }

  @Override
  public boolean hasSameBits() {
    return true;
  }
}

package dev.ranksum.scenario.bench;

import dev.ranksum.data.RanksumException;
import java.util.Collections;
import java.util.List;

/** How the table's time is made of the ranks' times: nccl-tests' {@code -a}. */
public enum Average {
  RANK_0,
  MEAN,
  MINIMUM,
  MAXIMUM;

  public static Average of(int flag) {
    if (flag < 0 || flag >= values().length) {
      throw RanksumException.badInput(
          "-a must be 0 (rank 0), 1 (mean), 2 (minimum) or 3 (maximum), not " + flag);
    }
    return values()[flag];
  }

  double over(List<Double> byRank) {
    return switch (this) {
      case RANK_0 -> byRank.getFirst();
      case MEAN -> byRank.stream().mapToDouble(time -> time).average().orElseThrow();
      case MINIMUM -> Collections.min(byRank);
      case MAXIMUM -> Collections.max(byRank);
    };
  }
}

package dev.ranksum.oracle;

import dev.ranksum.data.RankList;
import java.util.List;

/** Phrases that findings share. */
final class Wording {
  private Wording() {}

  static String count(long count, String noun) {
    return count + " " + noun + (count == 1 ? "" : "s");
  }

  /** "rank 5's contribution is", or "the contributions of ranks 4-7 are". */
  static String contribution(List<Integer> ranks) {
    return ranks.size() == 1
        ? "rank " + ranks.getFirst() + "'s contribution is"
        : "the contributions of " + RankList.of(ranks) + " are";
  }
}

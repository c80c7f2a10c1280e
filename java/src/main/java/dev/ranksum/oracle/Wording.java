package dev.ranksum.oracle;

import java.util.List;
import java.util.StringJoiner;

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
        : "the contributions of " + ranks(ranks) + " are";
  }

  /** Writes ascending ranks as "ranks 0, 2, 4-7". */
  static String ranks(List<Integer> ranks) {
    StringJoiner text = new StringJoiner(", ", ranks.size() == 1 ? "rank " : "ranks ", "");
    int start = 0;
    while (start < ranks.size()) {
      int end = start;
      while (end + 1 < ranks.size() && ranks.get(end + 1) == ranks.get(end) + 1) {
        end++;
      }
      text.add(ranks.get(start) + (end > start ? "-" + ranks.get(end) : ""));
      start = end + 1;
    }
    return text.toString();
  }
}

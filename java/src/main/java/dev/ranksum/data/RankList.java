package dev.ranksum.data;

import java.util.Collection;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** Picks some ranks, and writes a set of ranks for a person. */
public final class RankList {
  private static final int MOST_RUNS = 32;

  private RankList() {}

  public static List<Integer> where(int ranks, IntPredicate test) {
    return IntStream.range(0, ranks).filter(test).boxed().toList();
  }

  /** Such as "rank 3" or "ranks 0-2, 5". A very long list ends in "and 40 more". */
  public static String of(Collection<Integer> ranks) {
    int[] sorted = ranks.stream().mapToInt(Integer::intValue).sorted().distinct().toArray();
    StringJoiner text = new StringJoiner(", ", sorted.length == 1 ? "rank " : "ranks ", "");
    int next = 0;
    for (int runs = 0; runs < MOST_RUNS && next < sorted.length; runs++) {
      int first = sorted[next++];
      while (next < sorted.length && sorted[next] == sorted[next - 1] + 1) {
        next++;
      }
      text.add(first + (sorted[next - 1] > first ? "-" + sorted[next - 1] : ""));
    }
    return text + (next < sorted.length ? " and " + (sorted.length - next) + " more" : "");
  }
}

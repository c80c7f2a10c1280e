package dev.ranksum.report.html;

import dev.ranksum.data.RankList;
import dev.ranksum.data.Sizes;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Failure;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.SortedSet;
import java.util.TreeSet;

/** The types, sizes and ranks over which some failed cases spread. */
final class FailureExtent {
  private static final int MOST_NAMED = 4;

  private final SortedSet<String> types = new TreeSet<>();
  private final SortedSet<Integer> ranks = new TreeSet<>();
  private final LongSummaryStatistics bytes = new LongSummaryStatistics();

  void add(CaseResult result) {
    if (result.type() != null) {
      types.add(result.type());
    }
    if (result.bytes() != null) {
      bytes.accept(result.bytes());
    }
    for (Failure failure : result.failures()) {
      if (failure.culpritRank() != null) {
        ranks.add(failure.culpritRank());
      }
    }
  }

  /** Such as {@code bfloat16; 16 KiB to 8 MiB; rank 1}. Empty if nothing is known. */
  String describe() {
    List<String> parts = new ArrayList<>();
    if (!types.isEmpty()) {
      parts.add(types.size() > MOST_NAMED ? types.size() + " types" : String.join(", ", types));
    }
    if (bytes.getCount() > 0) {
      String upTo = bytes.getMax() > bytes.getMin() ? " to " + Sizes.format(bytes.getMax()) : "";
      parts.add(Sizes.format(bytes.getMin()) + upTo);
    }
    if (!ranks.isEmpty()) {
      parts.add(ranks.size() > MOST_NAMED ? ranks.size() + " ranks" : RankList.of(ranks));
    }
    return String.join("; ", parts);
  }
}

package dev.ranksum.report.compare;

import dev.ranksum.data.Status;
import dev.ranksum.report.TextTable;
import dev.ranksum.report.Timing;
import dev.ranksum.report.Words;
import dev.ranksum.report.compare.ComparedCase.Kind;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A comparison as lines of text. */
public final class ComparisonTable {
  private static final int MOST_UNTIMED = 50;
  private static final TextTable TABLE =
      new TextTable("[verdict   ] [ base (us)] [  new (us)] [  change]  case");

  private ComparisonTable() {}

  /** Every timed case, then the first of the other cases that failed. */
  public static List<String> rows(Comparison comparison) {
    List<String> lines = new ArrayList<>();
    long untimed = 0;
    for (ComparedCase each : comparison.findings()) {
      if (each.after() != null || (each.status() != Status.PASS && ++untimed <= MOST_UNTIMED)) {
        lines.add(row(each));
      }
    }
    if (!lines.isEmpty()) {
      lines.addFirst(TABLE.heading());
    }
    if (untimed > MOST_UNTIMED) {
      lines.add(
          "... and "
              + Words.count(untimed - MOST_UNTIMED, "more case")
              + " lost or wrong; --csv lists all");
    }
    lines.addAll(comparison.linkSummary());
    return lines;
  }

  /** One line: {@code SLOW: 28 same, 2 slower}. */
  public static String verdict(Comparison comparison) {
    Map<Kind, Long> counts = new EnumMap<>(Kind.class);
    comparison.findings().forEach(each -> counts.merge(each.kind(), 1L, Long::sum));
    boolean explained =
        comparison.findings().stream().anyMatch(each -> each.status() == comparison.status());
    return comparison.status().name()
        + ": "
        + (counts.isEmpty() ? "nothing compared" : "")
        + counts.entrySet().stream()
            .map(each -> each.getValue() + " " + each.getKey().label())
            .collect(Collectors.joining(", "))
        + (explained ? "" : "; the new run itself is " + comparison.status().label())
        + comparison.caveats().stream().map(each -> "; " + each).collect(Collectors.joining());
  }

  private static String row(ComparedCase finding) {
    Timing before = finding.before();
    Timing after = finding.after();
    String change =
        before == null || after == null
            ? ""
            : String.format(Locale.ROOT, "%+.1f%%", 100 * (after.median() / before.median() - 1));
    boolean passed = finding.status() == Status.PASS;
    String label =
        passed ? finding.kind().label() : finding.kind().label().toUpperCase(Locale.ROOT);
    String why = passed && finding.kind() != Kind.NOISY ? "" : " (" + finding.text() + ")";
    return TABLE.row(
        label,
        median(before),
        median(after),
        change,
        finding.command() + " " + finding.backend() + ": " + finding.title() + why);
  }

  private static String median(@Nullable Timing timing) {
    return timing == null ? "-" : Words.number(timing.median());
  }
}

package dev.ranksum.scenario.bench;

import dev.ranksum.oracle.Workload;
import dev.ranksum.scenario.timing.Bandwidth;
import dev.ranksum.scenario.timing.Comments;
import java.io.PrintStream;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Prints one series as all_reduce_perf would, for the parsers that people already have. */
final class NcclTestsTable {
  private static final String CASE = "%12s  %12s  %8s  %6s  %6s";
  private static final String FIGURES = "  %7s  %6s  %6s  %6s";

  private final PrintStream out;
  private final SizeBench bench;
  private final Series series;
  private final List<RankLine> ranks;

  NcclTestsTable(PrintStream out, SizeBench bench, Series series, List<RankLine> ranks) {
    this.out = out;
    this.bench = bench;
    this.series = series;
    this.ranks = ranks;
  }

  void printHeader() {
    SizeRange range = bench.bounds();
    Loop loop = bench.loop();
    boolean factor = range.factor() > 1;
    out.println("#");
    Comments.print(out, "Back end: " + series.label());
    out.printf(
        Locale.ROOT,
        "# nThread %d nGpus %d minBytes %d maxBytes %d step: %d(%s) warmup iters: %d iters: %d"
            + " agg iters: %d validation: %d graph: %d unalign: %d%n",
        bench.threads(),
        bench.gpus(),
        range.min(),
        range.max(),
        factor ? range.factor() : range.step(),
        factor ? "factor" : "bytes",
        loop.warmUps(),
        loop.iterations(),
        loop.aggregated(),
        bench.messages().checks(),
        series.graphLaunches(),
        bench.messages().unalign());
    if (bench.messages().checks() == 0) {
      out.println("# These results are unchecked (-c 0)");
    }
    out.println("#\n# Using devices");
    for (RankLine rank : ranks) {
      out.printf(
          Locale.ROOT,
          "#  Rank %2d Group %2d Pid %6d on %10s device %2d [%s] %s%n",
          rank.rank(),
          rank.group(),
          rank.pid(),
          rank.hostname(),
          rank.device(),
          rank.deviceHex(),
          rank.deviceInfo());
    }
    out.printf(Locale.ROOT, "#%n#%74s%31s%n", "out-of-place", "in-place");
    printTitles(
        CASE.formatted("size", "count", "type", "redop", "root"),
        FIGURES.formatted("time", "algbw", "busbw", "#wrong"));
    printTitles(
        CASE.formatted("(B)", "(elements)", "", "", ""),
        FIGURES.formatted("(us)", "(GB/s)", "(GB/s)", ""));
  }

  private void printTitles(String ofCase, String ofFigures) {
    out.println(("#" + ofCase.substring(1) + ofFigures + ofFigures).stripTrailing());
  }

  void printRow(SizeRow row) {
    Workload each = row.workload();
    Cell outOfPlace = row.cell(series, false);
    Cell inPlace = row.cell(series, true);
    String line =
        CASE.formatted(each.bytes(), each.count(), each.type().label(), each.op().label(), -1)
            + figures(each, outOfPlace)
            + figures(each, inPlace);
    out.println(isTimed(outOfPlace) || isTimed(inPlace) ? line : "#" + line.substring(1));
    printRemarks(outOfPlace);
    printRemarks(inPlace);
  }

  private static boolean isTimed(@Nullable Cell cell) {
    return cell != null && cell.tableMicros() != null;
  }

  private String figures(Workload each, @Nullable Cell cell) {
    if (cell == null || cell.tableMicros() == null) {
      return FIGURES.formatted("N/A", "N/A", "N/A", "N/A");
    }
    Bandwidth bandwidth = Bandwidth.of(each.bytes(), cell.tableMicros(), ranks.size());
    return FIGURES.formatted(
        fit(cell.tableMicros(), 7),
        fit(bandwidth.algorithm(), 6),
        fit(bandwidth.bus(), 6),
        bench.messages().checks() == 0 ? "N/A" : cell.wrong());
  }

  private void printRemarks(@Nullable Cell cell) {
    if (cell != null) {
      Comments.printFailures(out, cell.result());
      if (!isTimed(cell)) {
        Comments.print(out, "unsupported: " + cell.result().title() + ": " + cell.result().note());
      }
    }
  }

  void printFooter(List<SizeRow> rows) {
    Footer footer = Footer.of(rows, series, ranks.size());
    out.println(
        "# Out of bounds values : "
            + footer.failures()
            + (footer.failures() == 0 ? " OK" : " FAILED"));
    out.println(
        "# Avg bus bandwidth    : "
            + BigDecimal.valueOf(footer.busBandwidth())
                .round(new MathContext(6))
                .stripTrailingZeros()
                .toPlainString());
  }

  /** With two decimals, or fewer if the column is too narrow for them. */
  static String fit(double value, int width) {
    String two = String.format(Locale.ROOT, "%.2f", value);
    String one = String.format(Locale.ROOT, "%.1f", value);
    if (two.length() <= width) {
      return two;
    }
    return one.length() <= width ? one : Long.toString(Math.round(value));
  }
}

package dev.ranksum.scenario.bench;

import dev.ranksum.scenario.timing.Comments;
import dev.ranksum.scenario.timing.TimedCall;
import java.io.PrintStream;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Prints one series as nccl-tests would, for the parsers that people already have. */
record NcclTestsTable(PrintStream out, TableSubject subject) {
  private static final String RELEASE = "2.19.6";
  private static final String CASE = "%12s  %12s  %8s  %6s  %6s";
  private static final String FIGURES = "  %7s  %6s  %6s  %6s";
  private static final String ITERATIONS = "  %7s  %7s  %7s  %7s";
  private static final String TIMESTAMP = "%21s";

  void printHeader() {
    if (options().standIn()) {
      out.println(
          "# nccl-tests version %1$s nccl-headers=%2$s nccl-library=%2$s"
              .formatted(RELEASE, subject.version()));
    } else {
      out.println("#");
      Comments.print(out, "Back end: " + subject.series().label());
    }
    out.println("# Collective test starting: " + subject.program());
    printSettings();
    out.println("#\n# Using devices");
    for (RankLine rank : subject.ranks()) {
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
    out.println("#");
    out.println(
        isPerIteration()
            ? "#%95s%58s".formatted("out-of-place (+ per-iteration)", "in-place (+ per-iteration)")
            : "#%74s%31s".formatted("out-of-place", "in-place"));
    printTitles(
        CASE.formatted("size", "count", "type", "redop", "root"),
        FIGURES.formatted(options().cpuTime() ? "cputime" : "time", "algbw", "busbw", "#wrong")
            + ifPerIteration("i_min", "i_max", "i_p99", "i_cv%"),
        "timestamp");
    printTitles(
        CASE.formatted("(B)", "(elements)", "", "", ""),
        FIGURES.formatted("(us)", "(GB/s)", "(GB/s)", "")
            + ifPerIteration("(us)", "(us)", "(us)", "(%)"),
        "%Y-%m-%d %H:%M:%S");
  }

  private void printSettings() {
    SizeRange range = subject.bounds();
    Loop loop = subject.bench().loop();
    Messages messages = subject.bench().messages();
    boolean factor = range.factor() > 1;
    out.printf(
        Locale.ROOT,
        "# nThread %d nGpus %d minBytes %d maxBytes %d step: %d(%s) warmup iters: %d iters: %d"
            + " agg iters: %d validation: %d graph: %d unalign: %d%n",
        options().threads(),
        options().gpus(),
        range.min(),
        range.max(),
        factor ? range.factor() : range.step(),
        factor ? "factor" : "bytes",
        loop.warmUps(),
        loop.iterations(),
        loop.aggregated(),
        messages.checks(),
        subject.series().graphLaunches(),
        messages.unalign());
    String blocking =
        switch (loop.table().blocking()) {
          case NONE -> "";
          case WAIT -> "a wait after each iteration";
          case WAIT_AND_BARRIER -> "a wait and a barrier after each iteration";
          case WAIT_AND_UNTIMED_BARRIER -> "a wait and an untimed barrier after each iteration";
        };
    printIf(!blocking.isEmpty(), "Blocking Enabled: " + blocking);
    printIf(
        isPerIteration(),
        "Per-Iteration Report: by device events, on the slowest rank, less the first "
            + options().skippedIterations());
    printIf(
        options().parallelInit(), "Parallel Init Enabled: each rank starts on a thread of its own");
    printIf(messages.checks() == 0, "These results are unchecked (-c 0)");
  }

  private void printIf(boolean wanted, String text) {
    if (wanted) {
      Comments.print(out, text);
    }
  }

  private void printTitles(String ofCase, String ofFigures, String ofTimestamp) {
    out.println(
        ("#" + ofCase.substring(1) + ofFigures + ofFigures + ifTimestamps(ofTimestamp))
            .stripTrailing());
  }

  void printRow(SizeRow row) {
    TimedCall each = row.each();
    TimedCase outOfPlace = row.cell(subject.series(), false);
    TimedCase inPlace = row.cell(subject.series(), true);
    String line =
        CASE.formatted(
                each.bytes(),
                each.call().count(),
                each.call().type().label(),
                subject.op(each),
                each.root())
            + figures(each, outOfPlace)
            + figures(each, inPlace)
            + ifTimestamps(TableSubject.localTime(row.ended()));
    out.println(isTimed(outOfPlace) || isTimed(inPlace) ? line : "#" + line.substring(1));
    printRemarks(outOfPlace);
    printRemarks(inPlace);
  }

  private static boolean isTimed(@Nullable TimedCase cell) {
    return cell != null && cell.table() != null;
  }

  private String figures(TimedCall each, @Nullable TimedCase cell) {
    if (cell == null || cell.table() == null) {
      return FIGURES.formatted("N/A", "N/A", "N/A", "N/A")
          + ifPerIteration("N/A", "N/A", "N/A", "N/A");
    }
    TimedCall.Bandwidth bandwidth = each.bandwidth(cell.table().micros());
    String figures =
        FIGURES.formatted(
            fit(subject.shown(cell.table()), 7),
            fit(bandwidth.algorithm(), 6),
            fit(bandwidth.bus(), 6),
            Objects.toString(cell.wrong(), "N/A"));
    if (!isPerIteration()) {
      return figures;
    }
    TableTimes.Spread spread = cell.table().spread(options().skippedIterations());
    return figures
        + ITERATIONS.formatted(
            fit(spread.minUs(), 7),
            fit(spread.maxUs(), 7),
            fit(spread.p99Us(), 7),
            fit(spread.cvPct(), 7));
  }

  private void printRemarks(@Nullable TimedCase cell) {
    if (cell != null) {
      Comments.printFailures(out, cell.result());
      printIf(
          !isTimed(cell), "unsupported: " + cell.result().title() + ": " + cell.result().note());
    }
  }

  void printFooter(List<SizeRow> rows, @Nullable String memoryLine) {
    Footer footer = subject.footer(rows);
    out.println("# Out of bounds values : " + footer.failures() + verdict(footer.failures() == 0));
    Boolean fastEnough = footer.fastEnough();
    out.println(
        "# Avg bus bandwidth    : "
            + BigDecimal.valueOf(footer.busBandwidth())
                .round(new MathContext(6))
                .stripTrailingZeros()
                .toPlainString()
            + (fastEnough != null ? verdict(fastEnough) : options().standIn() ? " " : ""));
    out.println("#\n# Collective test concluded: " + subject.program());
    if (memoryLine != null) {
      out.println(memoryLine);
    }
  }

  private static String verdict(boolean good) {
    return good ? " OK" : " FAILED";
  }

  private TableOptions options() {
    return subject.bench().table();
  }

  private boolean isPerIteration() {
    return subject.bench().loop().table().perIteration();
  }

  private String ifPerIteration(String least, String most, String p99, String variation) {
    return isPerIteration() ? ITERATIONS.formatted(least, most, p99, variation) : "";
  }

  private String ifTimestamps(String text) {
    return options().timestamps() ? TIMESTAMP.formatted(text) : "";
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

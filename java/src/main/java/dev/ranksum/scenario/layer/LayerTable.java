package dev.ranksum.scenario.layer;

import dev.ranksum.data.Sizes;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.TextTable;
import dev.ranksum.report.Timing;
import dev.ranksum.scenario.timing.Comments;
import java.io.PrintStream;
import java.util.Locale;

/** Prints what {@code layer} measures, as it goes. */
record LayerTable(PrintStream out, LayerShape shape) {
  private static final TextTable TABLE =
      new TextTable(
          "[#tokens]  [     size]  [  compute us]  [all-reduce us]  [    layer us]  [   comm]  [max error]  [result ]  back end (algorithm)");

  void printHeader(String blas, int warmUps, int timedPasses) {
    out.printf(
        Locale.ROOT,
        "#%n# [tokens, %d] x [%d, %d] %s by %s, the inner size split %d ways%n"
            + "# Medians of %d passes after %d to warm up, each on new data; slowest rank, by device events%n"
            + "# Error bound: every element within %s of the unsharded product's%n",
        shape.inner(),
        shape.inner(),
        shape.hidden(),
        shape.type().label(),
        blas,
        shape.ranks(),
        timedPasses,
        warmUps,
        percent(shape.errorBound(), 4));
    out.println(TABLE.heading());
  }

  void print(LayerTrial.Row row) {
    CaseResult result = row.result();
    LayerTrial.Split split = row.split();
    Timing layer = result.timeUs();
    out.println(
        TABLE.row(
            row.tokens(),
            Sizes.format(shape.bytes(row.tokens(), shape.hidden())),
            split == null ? null : split.compute().median(),
            split == null ? null : split.allReduce().median(),
            layer == null ? null : layer.median(),
            split == null ? "-" : percent(split.communicationShare(), 1),
            split == null ? "-" : row.largestError() > 1 ? ">100%" : percent(row.largestError(), 4),
            Comments.verdict(result),
            result.backend() + " (" + (split == null ? result.note() : result.algorithm()) + ")"));
    Comments.printFailures(out, result);
  }

  private static String percent(double share, int decimals) {
    return String.format(Locale.ROOT, "%." + decimals + "f%%", 100 * share);
  }
}

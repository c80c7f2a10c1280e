package dev.ranksum.scenario.bench;

import java.util.DoubleSummaryStatistics;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The figures of nccl-tests' two closing lines.
 *
 * @param failures how many cases were not right
 * @param busBandwidth the mean over all cases, in GB/s
 * @param fastEnough null unless a least bandwidth was asked for
 */
record Footer(int failures, double busBandwidth, @Nullable Boolean fastEnough) {
  /** The share of NCCL_TESTS_MIN_BW that nccl-tests lets pass. */
  static final double ENOUGH = 0.9;

  static Footer of(List<SizeRow> rows, Series series, @Nullable Double minBandwidth) {
    int failures = 0;
    DoubleSummaryStatistics bus = new DoubleSummaryStatistics();
    for (SizeRow row : rows) {
      TimedCase dependent = row.dependent(series);
      failures += dependent != null && dependent.result().failed() ? 1 : 0;
      for (boolean inPlace : List.of(false, true)) {
        TimedCase cell = row.cell(series, inPlace);
        if (cell != null && cell.table() != null) {
          failures += cell.result().failed() ? 1 : 0;
          bus.accept(row.each().bandwidth(cell.table().micros()).bus());
        }
      }
    }
    return new Footer(
        failures,
        bus.getAverage(),
        minBandwidth == null ? null : bus.getAverage() >= ENOUGH * minBandwidth);
  }
}

package dev.ranksum.scenario.bench;

import dev.ranksum.scenario.timing.Bandwidth;
import java.util.DoubleSummaryStatistics;
import java.util.List;

/**
 * The figures of nccl-tests' two closing lines.
 *
 * @param failures how many cases were not right
 * @param busBandwidth the mean over all cases, in GB/s
 */
record Footer(int failures, double busBandwidth) {
  static Footer of(List<SizeRow> rows, Series series, int ranks) {
    int failures = 0;
    DoubleSummaryStatistics bus = new DoubleSummaryStatistics();
    for (SizeRow row : rows) {
      for (boolean inPlace : List.of(false, true)) {
        Cell cell = row.cell(series, inPlace);
        if (cell != null && cell.tableMicros() != null) {
          failures += cell.result().failed() ? 1 : 0;
          bus.accept(Bandwidth.of(row.workload().bytes(), cell.tableMicros(), ranks).bus());
        }
      }
    }
    return new Footer(failures, bus.getAverage());
  }
}

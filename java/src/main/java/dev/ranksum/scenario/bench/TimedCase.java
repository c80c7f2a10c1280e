package dev.ranksum.scenario.bench;

import dev.ranksum.report.CaseResult;
import org.jspecify.annotations.Nullable;

/**
 * One timed case.
 *
 * @param table its times by nccl-tests' method; null for a floor or a refused case
 * @param hostMicros the median to enqueue one call; null where that was not measured
 */
record TimedCase(CaseResult result, @Nullable TableTimes table, @Nullable Double hostMicros) {
  /** For nccl-tests' column: null if unchecked, and never 0 for a case that failed. */
  @Nullable Long wrong() {
    if (result.failed()) {
      return Math.max(result.wrongElements(), 1);
    }
    return result.checkedCalls() == 0 ? null : 0L;
  }
}

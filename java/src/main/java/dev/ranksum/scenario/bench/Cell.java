package dev.ranksum.scenario.bench;

import dev.ranksum.report.CaseResult;
import org.jspecify.annotations.Nullable;

/**
 * One timed case.
 *
 * @param tableMicros per call by nccl-tests' method; null for a floor or a refused case
 * @param hostMicros the median to enqueue one call; null where that was not measured
 */
record Cell(CaseResult result, @Nullable Double tableMicros, @Nullable Double hostMicros) {
  /** For nccl-tests' column: never 0 for a case that failed, as by writing outside its output. */
  long wrong() {
    return Math.max(result.wrongElements(), result.failed() ? 1 : 0);
  }
}

package dev.ranksum.scenario.tokens;

import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Timing;
import org.jspecify.annotations.Nullable;

/**
 * The least time that one output token spends in all-reduces. A figure is null if its case was
 * refused or wrong.
 *
 * @param oneByOneUs {@code calls} times the median of a call for one token
 * @param graphUs the median of one replay of a graph that holds them all
 */
record TokenFloor(
    @Nullable String backend, int calls, @Nullable Double oneByOneUs, @Nullable Double graphUs) {
  static TokenFloor of(int calls, CaseResult single, CaseResult graph) {
    return new TokenFloor(single.backend(), calls, total(calls, single), total(calls, graph));
  }

  private static @Nullable Double total(int calls, CaseResult result) {
    Timing time = result.timeUs();
    return time == null || result.failed() ? null : calls * time.median();
  }
}

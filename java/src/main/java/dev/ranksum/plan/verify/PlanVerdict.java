package dev.ranksum.plan.verify;

import dev.ranksum.plan.Step;
import java.util.List;

/** What the verifier makes of a plan. */
public sealed interface PlanVerdict {
  /** The plan is wrong. */
  record Refuted(PlanDefect finding) implements PlanVerdict {}

  /**
   * The plan is right.
   *
   * @param waves the requests to the proxy, in groups that need only the groups before them
   */
  record Proved(List<String> warnings, DataFlow flow, List<List<Step>> waves)
      implements PlanVerdict {}
}

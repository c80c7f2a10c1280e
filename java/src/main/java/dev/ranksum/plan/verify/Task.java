package dev.ranksum.plan.verify;

import dev.ranksum.plan.Site;
import dev.ranksum.plan.Step;

/**
 * One execution of a step.
 *
 * @param block the block's number among those of all ranks
 * @param window the units that a round of its pipeline covers, or 0 if it covers everything
 */
record Task(Step step, int block, long window, int round) {
  Site site() {
    return step.site();
  }
}

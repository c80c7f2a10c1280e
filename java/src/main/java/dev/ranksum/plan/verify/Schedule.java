package dev.ranksum.plan.verify;

import dev.ranksum.plan.Channel;
import dev.ranksum.plan.Step;
import java.util.List;
import java.util.Map;

/**
 * One order in which a launch can run to its end.
 *
 * @param waves the requests to the proxy, in the groups in which they were served
 * @param signals how many each channel gets in a launch
 */
record Schedule(List<Event> events, List<List<Step>> waves, Map<Channel, Integer> signals) {
  /** The part of a task that happens. */
  enum Phase {
    /** The block runs it, or asks the proxy for it, or arrives at it. */
    RUN,
    /** The proxy serves it. */
    SERVE,
    /** The block leaves a barrier or a flush. */
    RESUME
  }

  record Event(Task task, Phase phase) {}
}

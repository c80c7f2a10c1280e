package dev.ranksum.plan.verify;

import dev.ranksum.plan.Channel;
import dev.ranksum.plan.Plan;
import dev.ranksum.plan.Step;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Orders each wait after the signals that are sure to have come. It pairs them in turn, and notes
 * the channels on which that is not justified; on those, the next attempt goes by counting.
 */
final class SignalPairing {
  /** A signal or a wait, by the thread that issues it. */
  private record Use(int event, int block, int thread, boolean relaxed) {
    long issuer() {
      return (long) block << 32 | thread;
    }
  }

  private final Plan plan;
  private final Schedule schedule;
  private final Contention contention;
  private final HappensBefore order;
  private final WorkLimit budget;
  private final Map<Channel, List<Use>> signals = new HashMap<>();
  private final Map<Channel, List<Use>> waits = new HashMap<>();

  SignalPairing(
      Plan plan, Schedule schedule, Contention contention, HappensBefore order, WorkLimit budget) {
    this.plan = plan;
    this.schedule = schedule;
    this.contention = contention;
    this.order = order;
    this.budget = budget;
  }

  void signal(Task task, Step.Signal signal, int event) {
    List<Use> earlier = uses(signals, signal.channel());
    if (!earlier.isEmpty() && !order.precedes(earlier.getLast().event(), event)) {
      contention.signals.add(signal.channel());
    }
    earlier.add(new Use(event, task.block(), signal.thread(), signal.relaxed()));
  }

  /** The wait must be the newest event. */
  void await(Task task, Step.Wait wait, int event) {
    Channel channel = wait.channel();
    List<Use> earlier = uses(waits, channel);
    if (!earlier.isEmpty() && !order.precedes(earlier.getLast().event(), event)) {
      contention.waits.putIfAbsent(
          channel, List.of(order.site(earlier.getLast().event()), wait.site()));
    }
    Use use = new Use(event, task.block(), wait.thread(), wait.relaxed());
    earlier.add(use);
    int turn = earlier.size();
    if (contention.waits.containsKey(channel)) {
      turn = (int) earlier.stream().filter(other -> order.precedes(other.event(), event)).count();
    }
    int arrived = turn - plan.initialValue(channel);
    List<Use> given = uses(signals, channel);
    if (contention.signals.contains(channel)) {
      orderByCounting(use, given, schedule.signals().getOrDefault(channel, 0) - arrived);
    } else if (arrived > 0) {
      orderAfter(use, given.get(arrived - 1));
    }
  }

  /** At most {@code missing} signals have not come, so all but so many of each thread's have. */
  private void orderByCounting(Use wait, List<Use> given, int missing) {
    budget.spend(10L * given.size());
    Map<Long, Integer> later = new HashMap<>();
    for (Use signal : given.reversed()) {
      if (later.merge(signal.issuer(), 1, Integer::sum) == missing + 1) {
        orderAfter(wait, signal);
      }
    }
  }

  private void orderAfter(Use wait, Use signal) {
    order.after(signal.event(), !wait.relaxed() && !signal.relaxed());
  }

  private static List<Use> uses(Map<Channel, List<Use>> all, Channel channel) {
    return all.computeIfAbsent(channel, _ -> new ArrayList<>(2));
  }
}

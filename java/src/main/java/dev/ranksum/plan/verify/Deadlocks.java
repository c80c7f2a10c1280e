package dev.ranksum.plan.verify;

import static dev.ranksum.plan.verify.PlanDefect.Kind.DEADLOCK;

import dev.ranksum.plan.Step;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Explains a launch that is stuck: by a wait that nothing answers, or else by a cycle of waits. */
final class Deadlocks {
  private static final int LONGEST_CYCLE_SHOWN = 8;

  private Deadlocks() {}

  /** {@code remaining} holds, in order, every task that has not finished. */
  static Refutation explain(
      Map<Task, WaitCondition> stuck,
      List<Task> remaining,
      Map<WaitCondition, Step.Transfer> copiedTooSoon,
      List<Lane> lanes) {
    for (Map.Entry<Task, WaitCondition> wait : stuck.entrySet()) {
      Step.Transfer transfer = copiedTooSoon.get(wait.getValue());
      if (transfer != null && wait.getValue() instanceof WaitCondition.Packets packets) {
        return DEADLOCK.because(
            "%s waits for ever for %s: %s copies them from %s, where no step has put any",
            wait.getKey().site(),
            packets.describe(),
            transfer.site(),
            transfer.sourceOf(packets.chunk()));
      }
    }
    Map<Integer, Task> stuckAt = new HashMap<>();
    stuck.keySet().forEach(task -> stuckAt.put(task.block(), task));
    Set<WaitCondition> wanted = new HashSet<>(stuck.values());
    Map<WaitCondition, Task> providers = new HashMap<>();
    for (Task task : remaining) {
      for (WaitCondition given : gives(task, lanes)) {
        boolean isThereAlready =
            given instanceof WaitCondition.Arrival
                && given.equals(stuck.get(stuckAt.get(task.block())));
        if (wanted.contains(given) && !isThereAlready) {
          providers.putIfAbsent(given, task);
        }
      }
    }
    for (Map.Entry<Task, WaitCondition> wait : stuck.entrySet()) {
      if (!providers.containsKey(wait.getValue())) {
        return DEADLOCK.because(
            "%s waits for ever for %s%s",
            wait.getKey().site(),
            wait.getValue().describe(),
            wait.getValue() instanceof WaitCondition.Arrival
                ? ": too few blocks come to it"
                : ", which no step is left to send");
      }
    }
    List<Task> path = new ArrayList<>();
    Set<Task> visited = new HashSet<>();
    Task at = stuck.keySet().iterator().next();
    while (visited.add(at)) {
      path.add(at);
      at =
          Objects.requireNonNull(
              stuckAt.get(Objects.requireNonNull(providers.get(stuck.get(at))).block()));
    }
    List<Task> cycle = path.subList(path.indexOf(at), path.size());
    StringBuilder text = new StringBuilder("a cycle of waits");
    List<Object> parts = new ArrayList<>();
    for (Task task : cycle.subList(0, Math.min(cycle.size(), LONGEST_CYCLE_SHOWN))) {
      WaitCondition need = Objects.requireNonNull(stuck.get(task));
      Task provider = Objects.requireNonNull(providers.get(need));
      text.append("\n  %s waits for %s, due from %s");
      parts.addAll(List.of(task.site(), need.describe(), provider.site()));
    }
    if (cycle.size() > LONGEST_CYCLE_SHOWN) {
      text.append("\n  and " + (cycle.size() - LONGEST_CYCLE_SHOWN) + " more");
    }
    return DEADLOCK.because(text.toString(), parts.toArray());
  }

  private static List<? extends WaitCondition> gives(Task task, List<Lane> lanes) {
    return switch (task.step()) {
      case Step.Data _ -> WaitCondition.packetsFrom(task, lanes);
      case Step.Signal signal -> List.of(new WaitCondition.Signal(signal.channel()));
      case Step.Barrier barrier ->
          List.of(new WaitCondition.Arrival(task.site().rank(), barrier.id()));
      default -> List.of();
    };
  }
}

package dev.ranksum.plan.verify;

import static dev.ranksum.plan.verify.PlanDefect.Kind.DEADLOCK;
import static dev.ranksum.plan.verify.PlanDefect.Kind.RUN_AHEAD;

import dev.ranksum.plan.Channel;
import dev.ranksum.plan.Operand;
import dev.ranksum.plan.Plan;
import dev.ranksum.plan.Step;
import dev.ranksum.plan.verify.Schedule.Event;
import dev.ranksum.plan.verify.Schedule.Phase;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;

/**
 * Runs a launch until every block has ended or none can move. No step takes away what another
 * needs, so if this order ends, every order does. The exception, waits that compete for a signal,
 * is made safe by letting such a wait pass only after all of its channel's signals.
 */
final class Scheduler {
  private final Plan plan;
  private final CellNumbering cells;
  private final UnrolledPlan unrolled;
  private final Set<Channel> competedFor;

  private final int[] next;
  private final long[] sourcesSeen;
  private final BitSet packets = new BitSet();
  private final Map<Channel, Integer> signalTotals = new HashMap<>();
  private final Map<Channel, Integer> signals = new HashMap<>();
  private final Map<Channel, Integer> waits = new HashMap<>();
  private final Map<WaitCondition, List<Task>> arrivals = new HashMap<>();
  private final Map<WaitCondition, List<Integer>> sleepers = new HashMap<>();
  private final Map<Integer, WaitCondition> needs = new HashMap<>();
  private final Map<WaitCondition, Step.Transfer> copiedTooSoon = new HashMap<>();
  private final Queue<Integer> ready = new ArrayDeque<>();
  private final List<Task> requests = new ArrayList<>();
  private final List<Event> events = new ArrayList<>();
  private final List<List<Step>> waves = new ArrayList<>();

  Scheduler(Plan plan, CellNumbering cells, UnrolledPlan unrolled, Set<Channel> competedFor) {
    this.plan = plan;
    this.cells = cells;
    this.unrolled = unrolled;
    this.competedFor = competedFor;
    next = new int[unrolled.blocks().size()];
    sourcesSeen = new long[next.length];
    WorkLimit.require(
        (long) cells.count() * unrolled.lanes().size(), Integer.MAX_VALUE, "sliced chunks");
  }

  Schedule run() {
    for (int block = 0; block < next.length; block++) {
      ready.add(block);
      for (Task task : unrolled.blocks().get(block)) {
        if (task.step() instanceof Step.Signal signal) {
          signalTotals.merge(signal.channel(), 1, Integer::sum);
        }
      }
    }
    while (!ready.isEmpty() || !requests.isEmpty()) {
      if (ready.isEmpty()) {
        serveRequests();
      } else {
        advance(ready.remove());
      }
    }
    Map<Task, WaitCondition> stuck = new LinkedHashMap<>();
    List<Task> remaining = new ArrayList<>();
    for (int block = 0; block < next.length; block++) {
      List<Task> tasks = unrolled.blocks().get(block);
      WaitCondition need = needs.get(block);
      if (next[block] < tasks.size() && need != null) {
        stuck.put(tasks.get(next[block]), need);
        remaining.addAll(tasks.subList(next[block], tasks.size()));
      }
    }
    if (!stuck.isEmpty()) {
      throw Deadlocks.explain(stuck, remaining, copiedTooSoon, unrolled.lanes());
    }
    requireBalance();
    return new Schedule(events, waves, signalTotals);
  }

  private void advance(int block) {
    List<Task> tasks = unrolled.blocks().get(block);
    while (next[block] < tasks.size() && mayStart(tasks.get(next[block]))) {
      Task task = tasks.get(next[block]);
      events.add(new Event(task, Phase.RUN));
      switch (task.step()) {
        case Step.Barrier barrier -> {
          arrive(task, barrier);
          return;
        }
        case Step.Flush _ -> {
          requests.add(task);
          return;
        }
        case Step.Transfer _ -> requests.add(task);
        case Step.Signal signal when signal.channel().isPort() -> requests.add(task);
        default -> takeEffect(task);
      }
      next[block]++;
    }
  }

  private boolean mayStart(Task task) {
    if (task.step() instanceof Step.Wait wait) {
      Channel channel = wait.channel();
      int given = signals.getOrDefault(channel, 0);
      boolean early =
          competedFor.contains(channel) && given < signalTotals.getOrDefault(channel, 0);
      if (early || given + plan.initialValue(channel) <= waits.getOrDefault(channel, 0)) {
        sleep(task, new WaitCondition.Signal(channel));
        return false;
      }
    }
    return !(task.step() instanceof Step.Move move) || packetsAreThere(task, move);
  }

  private boolean packetsAreThere(Task task, Step.Move move) {
    int lanes = unrolled.lanes().size();
    int block = task.block();
    for (; sourcesSeen[block] < (long) move.sources().size() * move.size(); sourcesSeen[block]++) {
      Operand source = move.sources().get((int) (sourcesSeen[block] / move.size()));
      int j = (int) (sourcesSeen[block] % move.size());
      for (int lane = 0; source.packets() && lane < lanes; lane++) {
        if (!packets.get((cells.of(source) + j) * lanes + lane)
            && unrolled.lanes().get(lane).isIn(task, j)) {
          sleep(task, new WaitCondition.Packets(source.plus(j), lane));
          return false;
        }
      }
    }
    sourcesSeen[block] = 0;
    return true;
  }

  private void takeEffect(Task task) {
    switch (task.step()) {
      case Step.Data data -> {
        for (WaitCondition.Packets sent : WaitCondition.packetsFrom(task, unrolled.lanes())) {
          if (data instanceof Step.Transfer transfer && !hasSource(transfer, sent)) {
            copiedTooSoon.putIfAbsent(sent, transfer);
            continue;
          }
          packets.set(cells.of(sent.chunk()) * unrolled.lanes().size() + sent.lane());
          wake(sent);
        }
      }
      case Step.Signal signal -> {
        signals.merge(signal.channel(), 1, Integer::sum);
        wake(new WaitCondition.Signal(signal.channel()));
      }
      case Step.Wait wait -> waits.merge(wait.channel(), 1, Integer::sum);
      case Step.Flush _ -> resume(task);
      default -> {}
    }
  }

  /** The proxy polls nothing: where there are no packets, what it copies has no valid flag. */
  private boolean hasSource(Step.Transfer transfer, WaitCondition.Packets sent) {
    int cell = cells.of(transfer.sourceOf(sent.chunk()));
    return packets.get(cell * unrolled.lanes().size() + sent.lane());
  }

  private void arrive(Task task, Step.Barrier barrier) {
    WaitCondition need = new WaitCondition.Arrival(task.site().rank(), barrier.id());
    needs.put(task.block(), need);
    List<Task> waiting = arrivals.computeIfAbsent(need, _ -> new ArrayList<>());
    waiting.add(task);
    Step.Barrier first = (Step.Barrier) waiting.getFirst().step();
    if (first.blocks() != barrier.blocks()) {
      throw DEADLOCK.because(
          "%s expects %s blocks at barrier %s, but %s expects %s",
          first.site(), first.blocks(), barrier.id(), barrier.site(), barrier.blocks());
    }
    if (waiting.size() == barrier.blocks()) {
      waiting.forEach(this::resume);
      waiting.clear();
    }
  }

  private void resume(Task task) {
    events.add(new Event(task, Phase.RESUME));
    next[task.block()]++;
    ready.add(task.block());
  }

  /** The proxy acts only when no block can, so that a wave holds all that can go together. */
  private void serveRequests() {
    waves.add(requests.stream().map(Task::step).toList());
    for (Task request : requests) {
      events.add(new Event(request, Phase.SERVE));
      takeEffect(request);
    }
    requests.clear();
  }

  private void sleep(Task task, WaitCondition need) {
    needs.put(task.block(), need);
    sleepers.computeIfAbsent(need, _ -> new ArrayList<>()).add(task.block());
  }

  private void wake(WaitCondition need) {
    List<Integer> woken = sleepers.remove(need);
    if (woken != null) {
      ready.addAll(woken);
    }
  }

  /** Counters last from launch to launch, so each launch must leave them as it found them. */
  private void requireBalance() {
    for (Event event : events) {
      if (event.task().step() instanceof Step.Wait wait) {
        int given = signals.getOrDefault(wait.channel(), 0);
        int taken = waits.getOrDefault(wait.channel(), 0);
        if (given != taken) {
          throw RUN_AHEAD.because(
              "%s gets %s signals and %s waits in a launch, so in a later launch %s%s",
              wait.channel(),
              given,
              taken,
              wait.site(),
              given > taken ? " passes on a signal left over" : " waits for ever");
        }
      }
    }
  }
}

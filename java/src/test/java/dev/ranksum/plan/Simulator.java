package dev.ranksum.plan;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.function.BooleanSupplier;

/**
 * Runs launches of a plan back to back under one random schedule, on numbers. It shares nothing
 * with the verifier. Threads of a block drift apart between syncs, and the proxy lags.
 */
final class Simulator {
  private static final int LAUNCHES = 3;

  private record Cell(Operand chunk, int half) {}

  private record Value(long number, int launch) {}

  private final Plan plan;
  private final Random random;
  private final Map<Cell, Value> memory = new HashMap<>();
  private final Map<Channel, Integer> counters = new HashMap<>();

  /** Each is a thread or a proxy's channel. An action returns false while it must wait. */
  private final Map<Object, Queue<BooleanSupplier>> actors = new LinkedHashMap<>();

  private boolean wrong;

  private Simulator(Plan plan, Random random) {
    this.plan = plan;
    this.random = random;
  }

  static boolean runsRight(Plan plan, Random random) {
    return new Simulator(plan, random).run();
  }

  private boolean run() {
    for (int rank = 0; rank < plan.ranks().size(); rank++) {
      caller(rank);
    }
    // An actor keeps its turn for long, and most are slow, so that ranks really run ahead.
    Map<Object, Double> priorities = new HashMap<>();
    for (boolean moved = true; moved; ) {
      List<Object> names = new ArrayList<>(actors.keySet());
      names.forEach(name -> priorities.computeIfAbsent(name, _ -> random.nextDouble()));
      names.sort((a, b) -> Double.compare(priorities.get(a), priorities.get(b)));
      moved = names.stream().anyMatch(this::act);
    }
    return !wrong && actors.isEmpty();
  }

  private boolean act(Object name) {
    Queue<BooleanSupplier> actions = actors.get(name);
    if (!actions.element().getAsBoolean()) {
      return false;
    }
    actions.remove();
    if (actions.isEmpty()) {
      actors.remove(name);
    }
    return true;
  }

  private void then(Object actor, BooleanSupplier action) {
    actors.computeIfAbsent(actor, _ -> new ArrayDeque<>()).add(action);
  }

  private void always(Object actor, Runnable action) {
    then(
        actor,
        () -> {
          action.run();
          return true;
        });
  }

  private void awaitActors(Object actor, List<Object> prefix) {
    then(
        actor,
        () ->
            actors.keySet().stream()
                .noneMatch(
                    name ->
                        name instanceof List<?> path
                            && path.size() > prefix.size()
                            && path.subList(0, prefix.size()).equals(prefix)));
  }

  private void caller(int rank) {
    List<Object> self = List.of(rank);
    for (int number = 0; number < LAUNCHES; number++) {
      int launch = number;
      always(self, () -> begin(rank, launch));
      awaitActors(self, self);
      always(self, () -> judge(rank, launch));
    }
  }

  private void begin(int rank, int launch) {
    for (int chunk = 0; chunk < plan.chunks(); chunk++) {
      memory.remove(cell(new Operand(rank, Area.OUTPUT, chunk, false), launch));
      memory.put(
          cell(new Operand(rank, Area.INPUT, chunk, false), launch),
          new Value(input(rank, chunk, launch), launch));
    }
    List<List<Step>> blocks = plan.ranks().get(rank).blocks();
    for (int id = 0; id < blocks.size(); id++) {
      List<Object> block = List.of(rank, id);
      List<Step> steps = blocks.get(id);
      for (int start = 0, end = 0; end <= steps.size(); end++) {
        if (end == steps.size() || steps.get(end) instanceof Step.Sync) {
          List<Step> betweenSyncs = steps.subList(start, end);
          always(block, () -> betweenSyncs.forEach(step -> issue(step, launch)));
          awaitActors(block, block);
          start = end + 1;
        }
      }
    }
  }

  private void issue(Step step, int launch) {
    switch (step) {
      case Step.Move move -> {
        for (int chunk = 0; chunk < move.size(); chunk++) {
          int j = chunk;
          then(thread(step, List.of(move.usesPackets(), j)), () -> move(move, j, launch));
        }
      }
      case Step.Transfer transfer ->
          always(
              thread(step, transfer.thread()),
              () -> always(transfer.channel(), () -> copy(transfer, launch)));
      case Step.Signal signal -> {
        Runnable raise = () -> counters.merge(signal.channel(), 1, Integer::sum);
        always(
            thread(step, signal.thread()),
            signal.channel().isPort() ? () -> always(signal.channel(), raise) : raise);
      }
      case Step.Wait wait ->
          then(
              thread(step, wait.thread()),
              () ->
                  counters.getOrDefault(wait.channel(), 0) > 0
                      && counters.merge(wait.channel(), -1, Integer::sum) >= 0);
      case Step.Flush flush ->
          then(thread(step, flush.thread()), () -> !actors.containsKey(flush.channel()));
      default -> throw new IllegalArgumentException("the DSL does not emit " + step);
    }
  }

  private static List<Object> thread(Step step, Object which) {
    return List.of(step.site().rank(), step.site().block(), which);
  }

  private boolean move(Step.Move move, int j, int launch) {
    long sum = 0;
    for (Operand source : move.sources()) {
      Value value = read(source.plus(j), launch);
      if (source.packets() && value.launch() != launch) {
        return false;
      }
      sum += value.number();
    }
    for (Operand destination : move.destinations()) {
      memory.put(cell(destination.plus(j), launch), new Value(sum, launch));
    }
    return true;
  }

  private void copy(Step.Transfer transfer, int launch) {
    for (int j = 0; j < transfer.size(); j++) {
      memory.put(cell(transfer.to().plus(j), launch), read(transfer.from().plus(j), launch));
    }
  }

  private void judge(int rank, int launch) {
    for (int chunk = 0; chunk < plan.chunks(); chunk++) {
      long expected = 0;
      for (int peer = 0; peer < plan.ranks().size(); peer++) {
        expected += input(peer, chunk, launch);
      }
      wrong |= read(new Operand(rank, plan.result(), chunk, false), launch).number() != expected;
    }
  }

  private Value read(Operand chunk, int launch) {
    return memory.getOrDefault(cell(chunk, launch), new Value(1, -1));
  }

  private Cell cell(Operand chunk, int launch) {
    boolean alternates =
        chunk.area() == Area.SCRATCH && plan.settings().alternation().covers(chunk);
    return new Cell(chunk, alternates ? launch % 2 : 0);
  }

  private static long input(int rank, int chunk, int launch) {
    return new Random(rank + 100L * chunk + 10_000L * launch).nextLong();
  }
}

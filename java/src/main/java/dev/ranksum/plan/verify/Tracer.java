package dev.ranksum.plan.verify;

import static dev.ranksum.plan.verify.PlanDefect.Kind.RACE;

import dev.ranksum.plan.Channel;
import dev.ranksum.plan.Operand;
import dev.ranksum.plan.Slice;
import dev.ranksum.plan.Step;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;

/**
 * Follows a schedule in one lane, and records its accesses and the order that every other schedule
 * shares. A block's threads are not in step between syncs, so each has its own chain of events.
 */
final class Tracer {
  private static final int NONE = -1;
  private static final int SEVERAL = -2;

  /** A thread of a block. Two steps surely use the same one only if these are equal. */
  private sealed interface Worker {}

  private record ListEntry(int thread) implements Worker {}

  private record Stride(boolean packets, int chunk, Slice slice, int slicedSize, long skipped)
      implements Worker {}

  private record Issuer(int block, int thread) {}

  private record Served(int request, int done) {}

  private final CellNumbering cells;
  private final Lane lane;
  private final HappensBefore order;
  private final SignalPairing counters;
  private final Accesses accesses = new Accesses();

  private final int[] lastSync;
  private final List<Map<Worker, Integer>> sinceSync = new ArrayList<>();
  private final int[] packetWriter;
  private final Map<WaitCondition.Arrival, List<Integer>> arrivals = new HashMap<>();
  private final Map<WaitCondition.Arrival, Integer> lastOpening = new HashMap<>();
  private final Queue<Integer> requests = new ArrayDeque<>();
  private final Map<Channel, Map<Issuer, List<Served>>> served = new HashMap<>();
  private int lastServed = NONE;

  Tracer(CellNumbering cells, int blocks, Lane lane, HappensBefore order, SignalPairing counters) {
    this.cells = cells;
    this.lane = lane;
    this.order = order;
    this.counters = counters;
    lastSync = new int[blocks];
    Arrays.fill(lastSync, NONE);
    for (int block = 0; block < blocks; block++) {
      sinceSync.add(new LinkedHashMap<>());
    }
    packetWriter = new int[cells.count()];
    Arrays.fill(packetWriter, NONE);
  }

  Accesses trace(Schedule schedule) {
    for (Schedule.Event event : schedule.events()) {
      switch (event.phase()) {
        case RUN -> run(event.task());
        case SERVE -> serve(event.task());
        case RESUME -> resume(event.task());
      }
    }
    return accesses;
  }

  private void run(Task task) {
    switch (task.step()) {
      case Step.Move move -> move(task, move);
      case Step.Transfer transfer -> requests.add(onThread(task, new ListEntry(transfer.thread())));
      case Step.Flush flush -> requests.add(onThread(task, new ListEntry(flush.thread())));
      case Step.Signal signal when signal.channel().isPort() ->
          requests.add(onThread(task, new ListEntry(signal.thread())));
      case Step.Signal signal ->
          counters.signal(task, signal, onThread(task, new ListEntry(signal.thread())));
      case Step.Wait wait ->
          counters.await(task, wait, onThread(task, new ListEntry(wait.thread())));
      case Step.Barrier barrier -> arrive(task, barrier);
      case Step.Sync _, Step.Pipeline _ -> sync(task);
    }
  }

  private void move(Task task, Step.Move move) {
    boolean packets = move.usesPackets();
    int slicedSize = move.slice().parts() == 1 ? 0 : move.size();
    for (int j = 0; j < move.size(); j++) {
      if (lane.isIn(task, j)) {
        Worker worker =
            new Stride(packets, j, move.slice(), slicedSize, task.window() * task.round());
        access(onThread(task, worker), move, j);
      }
    }
  }

  private void access(int event, Step.Data step, int j) {
    for (Operand source : step.sources()) {
      int cell = cells.of(source) + j;
      boolean polls = source.packets() && step instanceof Step.Move;
      // A flag tells the first write of a launch from none, but not from a second.
      if (polls && packetWriter[cell] != SEVERAL) {
        order.after(packetWriter[cell], false);
      }
      accesses.add(event, cell, polls ? Accesses.POLL : Accesses.READ);
    }
    for (Operand destination : step.destinations()) {
      int cell = cells.of(destination) + j;
      packetWriter[cell] = packetWriter[cell] == NONE ? event : SEVERAL;
      accesses.add(event, cell, Accesses.WRITE);
    }
  }

  private int onThread(Task task, Worker worker) {
    int event = order.add(task.site(), task.block());
    Integer previous = sinceSync.get(task.block()).put(worker, event);
    order.after(previous == null ? lastSync[task.block()] : previous, true);
    return event;
  }

  private void sync(Task task) {
    int event = order.addSync(task.site(), task.block());
    order.after(lastSync[task.block()], true);
    sinceSync.get(task.block()).values().forEach(last -> order.after(last, true));
    sinceSync.set(task.block(), new LinkedHashMap<>());
    lastSync[task.block()] = event;
  }

  private void arrive(Task task, Step.Barrier barrier) {
    sync(task);
    int arrival = lastSync[task.block()];
    WaitCondition.Arrival id = new WaitCondition.Arrival(task.site().rank(), barrier.id());
    int opening = lastOpening.getOrDefault(id, NONE);
    if (opening != NONE && barrier.blocks() > 1 && !order.precedes(opening, arrival)) {
      throw RACE.because(
          "%s and %s can come to barrier %s in either order, and more blocks use it than"
              + " the %s that it counts",
          task.site(), order.site(opening), barrier.id(), barrier.blocks());
    }
    List<Integer> waiting = arrivals.computeIfAbsent(id, _ -> new ArrayList<>());
    waiting.add(arrival);
    if (waiting.size() == barrier.blocks()) {
      lastOpening.put(id, order.add(task.site(), HappensBefore.NO_BLOCK));
      waiting.forEach(other -> order.after(other, true));
      waiting.clear();
    }
  }

  private void resume(Task task) {
    if (task.step() instanceof Step.Barrier barrier) {
      sync(task);
      order.after(
          Objects.requireNonNull(
              lastOpening.get(new WaitCondition.Arrival(task.site().rank(), barrier.id()))),
          true);
    } else if (task.step() instanceof Step.Flush flush) {
      int _ = onThread(task, new ListEntry(flush.thread()));
      order.after(lastServed, true);
    }
  }

  private void serve(Task task) {
    switch (task.step()) {
      case Step.Transfer transfer -> serve(task, transfer.channel(), transfer.thread());
      case Step.Flush flush -> serve(task, flush.channel(), flush.thread());
      case Step.Signal signal -> {
        serve(task, signal.channel(), signal.thread());
        counters.signal(task, signal, lastServed);
      }
      default -> throw new IllegalStateException("not a request: " + task.site());
    }
  }

  /** The proxy keeps a channel's requests in order, where they were made in a fixed order. */
  private void serve(Task task, Channel channel, int thread) {
    int request = requests.remove();
    Map<Issuer, List<Served>> history = served.computeIfAbsent(channel, _ -> new LinkedHashMap<>());
    int start = order.add(task.site(), HappensBefore.NO_BLOCK);
    order.after(request, true);
    for (List<Served> ofOneThread : history.values()) {
      ofOneThread.reversed().stream()
          .filter(earlier -> order.precedes(earlier.request(), request))
          .findFirst()
          .ifPresent(earlier -> order.after(earlier.done(), true));
    }
    if (task.step() instanceof Step.Transfer transfer) {
      for (int j = 0; j < transfer.size(); j++) {
        if (lane.isIn(task, j)) {
          int event = order.add(task.site(), HappensBefore.NO_BLOCK);
          order.after(start, true);
          access(event, transfer, j);
        }
      }
    }
    lastServed = order.add(task.site(), HappensBefore.NO_BLOCK);
    for (int event = start; event < lastServed; event++) {
      order.after(event, true);
    }
    history
        .computeIfAbsent(new Issuer(task.block(), thread), _ -> new ArrayList<>())
        .add(new Served(request, lastServed));
  }
}

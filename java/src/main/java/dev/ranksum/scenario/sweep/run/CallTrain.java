package dev.ranksum.scenario.sweep.run;

import dev.ranksum.call.Accuracy;
import dev.ranksum.collective.Communicator;
import dev.ranksum.device.Graph;
import dev.ranksum.device.Stream;
import dev.ranksum.execute.CallExecutor;
import dev.ranksum.execute.CaseOutcome;
import dev.ranksum.execute.Gemm;
import dev.ranksum.execute.Rig;
import dev.ranksum.oracle.CheckedCall;
import dev.ranksum.oracle.GuardedBuffers;
import dev.ranksum.oracle.Placement;
import dev.ranksum.scenario.sweep.cases.Axis;
import dev.ranksum.scenario.sweep.cases.CallShape;
import dev.ranksum.scenario.sweep.cases.Case;
import dev.ranksum.scenario.sweep.cases.Places;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Queues all the calls of a case, with the oracle's kernels around them, and waits only then. */
final class CallTrain {

  private static final int MOST_GEMMS = 64;

  /** The late rank is late for a batch's input, then in mid-batch, then not at all. */
  private static final int LATE_PERIOD = 3;

  private final Rig rig;
  private final Case plan;
  private final List<GuardedBuffers> slots;
  private final Communicator[] communicators;
  private final @Nullable Gemm gemm;
  private final int rank;
  private final int streams;
  private final CallExecutor executor;

  CallTrain(
      Rig rig,
      Accuracy accuracy,
      int rank,
      Case plan,
      List<GuardedBuffers> slots,
      List<Communicator> communicators) {
    this.rig = rig;
    this.plan = plan;
    this.slots = slots;
    this.communicators = communicators.toArray(Communicator[]::new);
    gemm = plan.get(Axis.GEMM) ? rig.gemm() : null;
    this.rank = rank;
    executor = new CallExecutor(rig, accuracy, this.communicators);
    streams = plan.get(Axis.STREAMS);
  }

  /** Collective. */
  CaseOutcome run() {
    Stream main = rig.stream();
    CaseOutcome outcome =
        executor.execute(plan.isGraph() ? () -> replay(main) : () -> queuePass(main));
    if (gemm != null) {
      gemm.await();
    }
    return outcome;
  }

  static void sleepIfLate(Case plan, int rank) {
    if (plan.get(Axis.LATE) == rank) {
      long end = System.nanoTime() + 1000L * plan.get(Axis.DELAY);
      for (long left = end - System.nanoTime(); left > 0; left = end - System.nanoTime()) {
        LockSupport.parkNanos(left);
      }
    }
  }

  private void replay(Stream main) {
    int replays = plan.get(Axis.REPLAYS);
    try (Graph graph = executor.capture(main, () -> queuePass(main))) {
      Stream last = main;
      for (int replay = 0; replay < replays; replay++) {
        Stream stream = rig.stream(replay % streams);
        rig.order(last, stream);
        last = stream;
        if (plan.get(Axis.SLEEP) && replay % LATE_PERIOD == 0) {
          sleepIfLate(plan, rank);
        }
        queueGemm(replay, replays);
        graph.launch(stream);

        if (plan.get(Axis.EAGER)) {
          queueBatch(stream, 0, 1);
        }
      }
      rig.order(last, main);
      executor.await();
    }
  }

  private void queuePass(Stream stream) {
    int calls = plan.callsPerPass();
    int batch = plan.get(Axis.BATCH);
    for (int first = 0; first < calls; first += batch) {
      if (!plan.isGraph()) {
        queueGemm(first / batch, Math.ceilDiv(calls, batch));
      }
      queueBatch(stream, first, Math.min(batch, calls - first));
    }
  }

  /** Prepares every call, then makes them one straight after another, then judges them. */
  private void queueBatch(Stream stream, int first, int size) {
    int number = first / plan.get(Axis.BATCH);
    List<CheckedCall> calls = IntStream.range(0, size).mapToObj(i -> layOut(first + i, i)).toList();

    if (number % LATE_PERIOD == 0) {
      beLate(stream);
    }
    executor.check(
        calls,
        stream,
        plan.get(Axis.GROUP)
            ? () -> asGroup(stream, calls, number)
            : () -> oneByOne(stream, calls, first));
  }

  private void asGroup(Stream stream, List<CheckedCall> calls, int number) {
    Communicator communicator = communicators[number % communicators.length];
    Stream lane = lane(stream, number);
    rig.order(stream, lane);
    if (number % LATE_PERIOD == 1) {
      beLate(lane);
    }
    try {
      communicator.group(() -> calls.forEach(call -> executor.enqueue(communicator, call, lane)));
    } finally {
      rig.order(lane, stream);
    }
  }

  /** Calls on different streams are left to the communicator to order, as it promises to. */
  private void oneByOne(Stream stream, List<CheckedCall> calls, int first) {
    int number = first / plan.get(Axis.BATCH);
    int lanes = Math.min(streams, calls.size());
    for (int i = 0; i < lanes; i++) {
      rig.order(stream, lane(stream, first + i));
    }

    for (int i = 0; i < calls.size(); i++) {
      Stream lane = lane(stream, first + i);
      if (number % LATE_PERIOD == 1 && i == calls.size() / 2) {
        beLate(lane);
      }
      // Two communicators at once on different streams can deadlock for want of multiprocessors.
      int turn = streams > 1 ? number : first + i;
      executor.offer(communicators[turn % communicators.length], calls.get(i), lane);
    }
    for (int i = 0; i < lanes; i++) {
      rig.order(lane(stream, first + i), stream);
    }
  }

  /** A graph changes stream between replays, not between its calls. */
  private Stream lane(Stream stream, int turn) {
    return plan.isGraph() ? stream : rig.stream(turn % streams);
  }

  private CheckedCall layOut(int index, int slot) {
    CallShape shape = plan.shape(index);
    Placement place = plan.get(Axis.SKEW) ? Places.shifted(shape.place(), rank) : shape.place();
    CheckedCall call = slots.get(slot).call(shape.workload(), place);
    return plan.get(Axis.OVERLAP) ? call.overlapped() : call;
  }

  private void beLate(Stream stream) {
    if (!plan.get(Axis.SLEEP) && plan.get(Axis.LATE) == rank) {
      rig.delay(stream, plan.get(Axis.DELAY));
    } else if (!plan.isGraph()) {
      sleepIfLate(plan, rank);
    }
  }

  private void queueGemm(int step, int steps) {
    if (gemm != null && step % Math.ceilDiv(steps, MOST_GEMMS) == 0) {
      gemm.queue();
    }
  }
}

package dev.ranksum.scenario.sweep.run;

import dev.ranksum.collective.Communicator;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Status;
import dev.ranksum.device.Graph;
import dev.ranksum.device.Stream;
import dev.ranksum.oracle.CheckedCall;
import dev.ranksum.oracle.GuardedBuffers;
import dev.ranksum.oracle.Judgement;
import dev.ranksum.oracle.Placement;
import dev.ranksum.oracle.Workload;
import dev.ranksum.scenario.sweep.cases.Axis;
import dev.ranksum.scenario.sweep.cases.Case;
import dev.ranksum.scenario.sweep.cases.Places;
import dev.ranksum.scenario.sweep.cases.Shape;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Queues all the calls of a case, with the oracle's kernels around them, and waits only then. */
final class Train {
  private static final int CALLS_ASKED_FOR_ALGORITHM = 64;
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
  private final Set<String> algorithms = new TreeSet<>();
  private long taken;
  private long takenBytes;
  private long refused;
  private String refusal = "";

  Train(Rig rig, Case plan, List<GuardedBuffers> slots, List<Communicator> communicators) {
    this.rig = rig;
    this.plan = plan;
    this.slots = slots;
    this.communicators = communicators.toArray(Communicator[]::new);
    gemm = plan.get(Axis.GEMM) ? rig.gemm() : null;
    rank = rig.session.ranks().rank();
    streams = plan.get(Axis.STREAMS);
  }

  /** Collective. */
  Outcome run() {
    Stream main = rig.stream(0);
    try {
      if (plan.isGraph()) {
        replay(main);
      } else {
        queuePass(main);
      }
    } catch (RanksumException e) {
      // A whole group or graph was refused, and it is not known how much of it ran.
      String reason = refusalIn(e);
      finish(main);
      rig.oracle.discard(main);
      return Outcome.unsupported(reason);
    }
    finish(main);
    if (taken == 0 && refused > 0) {
      rig.oracle.discard(main);
      return Outcome.unsupported(refusal);
    }
    return outcome(rig.oracle.collect(main));
  }

  static void sleepIfLate(Case plan, int rank) {
    if (plan.get(Axis.LATE) == rank) {
      long end = System.nanoTime() + 1000L * plan.get(Axis.DELAY);
      for (long left = end - System.nanoTime(); left > 0; left = end - System.nanoTime()) {
        LockSupport.parkNanos(left);
      }
    }
  }

  /** The message of a refusal. Anything else is thrown again. */
  static String refusalIn(RanksumException e) {
    if (e.kind() != RanksumException.Kind.UNSUPPORTED) {
      throw e;
    }
    return e.getMessage();
  }

  private void replay(Stream main) {
    int replays = plan.get(Axis.REPLAYS);
    try (Graph graph = main.capture(() -> queuePass(main))) {
      long callsInGraph = taken;
      long bytesInGraph = takenBytes;
      taken *= replays;
      takenBytes *= replays;
      refused *= replays;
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
        rig.milestones.queued(stream, callsInGraph, bytesInGraph, communicators);
        if (plan.get(Axis.EAGER)) {
          queueBatch(stream, 0, 1);
        }
      }
      rig.order(last, main);
      finish(main);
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
    long bytes = calls.stream().mapToLong(call -> call.workload().bytes()).sum();
    if (number % LATE_PERIOD == 0) {
      beLate(stream);
    }
    calls.forEach(call -> call.prepare(stream));
    rig.milestones.queued(stream, 0, bytes, communicators);
    List<CheckedCall> made =
        plan.get(Axis.GROUP) ? asGroup(stream, calls, number) : oneByOne(stream, calls, first);
    rig.milestones.queued(stream, 0, bytes, communicators);
    made.forEach(call -> call.judge(stream));
    rig.milestones.queued(stream, size, bytes, communicators);
  }

  private List<CheckedCall> asGroup(Stream stream, List<CheckedCall> calls, int number) {
    Communicator communicator = communicators[number % communicators.length];
    Stream lane = lane(stream, number);
    rig.order(stream, lane);
    if (number % LATE_PERIOD == 1) {
      beLate(lane);
    }
    try {
      communicator.group(() -> calls.forEach(call -> reduce(communicator, call, lane)));
    } finally {
      rig.order(lane, stream);
    }
    return calls;
  }

  /** Calls on different streams are left to the communicator to order, as it promises to. */
  private List<CheckedCall> oneByOne(Stream stream, List<CheckedCall> calls, int first) {
    int number = first / plan.get(Axis.BATCH);
    int lanes = Math.min(streams, calls.size());
    for (int i = 0; i < lanes; i++) {
      rig.order(stream, lane(stream, first + i));
    }
    List<CheckedCall> made = new ArrayList<>();
    for (int i = 0; i < calls.size(); i++) {
      Stream lane = lane(stream, first + i);
      if (number % LATE_PERIOD == 1 && i == calls.size() / 2) {
        beLate(lane);
      }
      // Two communicators at once on different streams can deadlock for want of multiprocessors.
      int turn = streams > 1 ? number : first + i;
      try {
        reduce(communicators[turn % communicators.length], calls.get(i), lane);
        made.add(calls.get(i));
      } catch (RanksumException e) {
        refusal = refusalIn(e);
        refused++;
      }
    }
    for (int i = 0; i < lanes; i++) {
      rig.order(lane(stream, first + i), stream);
    }
    return made;
  }

  /** A graph changes stream between replays, not between its calls. */
  private Stream lane(Stream stream, int turn) {
    return plan.isGraph() ? stream : rig.stream(turn % streams);
  }

  private CheckedCall layOut(int index, int slot) {
    Shape shape = plan.shape(index);
    Placement place = plan.get(Axis.SKEW) ? Places.shifted(shape.place(), rank) : shape.place();
    return slots.get(slot).call(shape.workload(), place);
  }

  private void reduce(Communicator communicator, CheckedCall call, Stream stream) {
    Workload work = call.workload();
    communicator.allReduce(
        call.input(), call.output(), work.count(), work.type(), work.op(), stream);
    if (taken < CALLS_ASKED_FOR_ALGORITHM && work.count() > 0) {
      algorithms.add(
          communicator.algorithm(
              call.input(), call.output(), work.count(), work.type(), work.op()));
    }
    taken++;
    takenBytes += work.bytes();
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

  private void finish(Stream main) {
    rig.milestones.awaitAll(communicators);
    rig.session.await(main, communicators);
    if (gemm != null) {
      gemm.await();
    }
  }

  private Outcome outcome(Judgement verdict) {
    Status status = Status.PASS;
    String note =
        refused == 0
            ? ""
            : "%s of %s calls refused: %s".formatted(refused, refused + taken, refusal);
    if (!verdict.findings().isEmpty()) {
      status = Status.WRONG;
    } else if (refused > 0 && takenBytes == 0) {
      return Outcome.unsupported(refusal);
    } else if (verdict.callsChecked() != taken || (refused == 0 && !verdict.passed())) {
      status = Status.ERROR;
      note = taken + " calls were made; " + verdict.summary();
    }
    return new Outcome(
        status,
        verdict.callsChecked(),
        takenBytes,
        verdict.wrongElements(),
        verdict.findings(),
        note,
        String.join("+", algorithms));
  }
}

package dev.ranksum.execute;

import dev.ranksum.call.Accuracy;
import dev.ranksum.call.Call;
import dev.ranksum.collective.Communicator;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Status;
import dev.ranksum.device.CaptureViolation;
import dev.ranksum.device.Graph;
import dev.ranksum.device.Stream;
import dev.ranksum.job.Ranks;
import dev.ranksum.oracle.CheckedCall;
import dev.ranksum.oracle.GuardedBuffers;
import dev.ranksum.oracle.Judgement;
import dev.ranksum.oracle.Oracle;
import dev.ranksum.oracle.Placement;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Runs one case at a time: prepares its calls, enqueues them, and judges them on the device, with
 * no wait until the end. The other methods are for use inside {@link #execute}.
 */
public final class CallExecutor {
  private static final int CALLS_ASKED_FOR_ALGORITHM = 64;

  private final Rig rig;
  private final Ranks ranks;
  private final Accuracy accuracy;
  private final Communicator[] communicators;
  private final Set<String> algorithms = new TreeSet<>();
  private final Set<CheckedCall> refusedInBatch = new HashSet<>();
  private long enqueued;
  private long taken;
  private long takenBytes;
  private long refused;
  private String refusal = "";

  /** The first communicator is the one used where none is named. */
  public CallExecutor(Rig rig, Accuracy accuracy, Communicator... communicators) {
    this.accuracy = accuracy;
    this.rig = rig;
    this.communicators = communicators.clone();
    ranks = rig.context.ranks();
    Oracle.requireJudgeable(accuracy, ranks.size());
  }

  /** Collective. Runs {@code work}, whose other streams must join the main one, and judges it. */
  public CaseOutcome execute(Runnable work) {
    algorithms.clear();
    refusedInBatch.clear();
    enqueued = taken = takenBytes = refused = 0;
    String cutShort = AcrossRanks.refusalHere(work);
    await();
    Optional<String> whole =
        AcrossRanks.first(
            ranks, cutShort.isEmpty() && taken == 0 && refused > 0 ? refusal : cutShort);
    if (whole.isPresent() && AcrossRanks.first(ranks, taken > 0 ? "some" : "").isEmpty()) {
      rig.oracle().discard(rig.stream());
      return CaseOutcome.unsupported(whole.get());
    }
    Judgement judgement = rig.oracle().collect(rig.stream());
    // What was wrong before a refusal is wrong all the same.
    if (judgement.findings().isEmpty() && (whole.isPresent() || (refused > 0 && takenBytes == 0))) {
      return CaseOutcome.unsupported(whole.orElse(refusal));
    }
    return outcome(judgement);
  }

  /** Collective. Runs work whose results nobody judges, and gives the reason if it was refused. */
  public Optional<String> rehearse(Runnable work) {
    Optional<String> reason = AcrossRanks.refusal(ranks, work);
    await();
    rig.oracle().discard(rig.stream());
    return reason;
  }

  /** Queues one call on the main stream, between the oracle's kernels. */
  public void check(CheckedCall call) {
    check(List.of(call), rig.stream(), () -> enqueue(communicators[0], call, rig.stream()));
  }

  /** Prepares all the calls, has {@code submit} make them, and judges those that were taken. */
  public void check(List<CheckedCall> calls, Stream stream, Runnable submit) {
    long bytes = bytesOf(calls);
    prepare(calls, stream);
    rig.milestones.queued(stream, 0, bytes, communicators);
    submit.run();
    rig.milestones.queued(stream, 0, bytes, communicators);
    judge(calls, stream);
  }

  /** The first step of {@link #check}, for a caller that times the calls. */
  public void prepare(List<CheckedCall> calls, Stream stream) {
    calls.stream().map(call -> call.under(accuracy)).toList().forEach(call -> call.prepare(stream));
  }

  /** The last step of {@link #check}, for a caller that times it. */
  public void judge(List<CheckedCall> calls, Stream stream) {
    List<CheckedCall> made = calls.stream().filter(call -> !refusedInBatch.contains(call)).toList();
    refusedInBatch.clear();
    made.forEach(call -> call.under(accuracy).judge(stream));
    long madeBytes = bytesOf(made);
    Consumer<Stream> count =
        ranOn -> {
          taken += made.size();
          takenBytes += madeBytes;
          refused += calls.size() - made.size();
          rig.milestones.queued(ranOn, calls.size(), madeBytes, communicators);
        };
    if (stream.isCapturing()) {
      stream.beforeEachReplay(count);
    } else {
      count.accept(stream);
    }
  }

  /** Makes a call of the batch. A refusal ends the case. */
  public void enqueue(Communicator communicator, CheckedCall checked, Stream stream) {
    Call call = checked.workload().call();
    communicator.enqueue(call, checked.input(), checked.output(), stream);
    if (enqueued++ < CALLS_ASKED_FOR_ALGORITHM && call.count() > 0) {
      algorithms.add(communicator.algorithm(call, checked.input(), checked.output()));
    }
  }

  /** As {@link #enqueue}, but a refusal leaves only this call out. */
  public void offer(Communicator communicator, CheckedCall checked, Stream stream) {
    try {
      enqueue(communicator, checked, stream);
    } catch (RanksumException e) {
      refusal = AcrossRanks.reasonOf(e);
      refusedInBatch.add(checked);
    }
  }

  /** Captures {@code work} in the way that the communicators need. */
  public Graph capture(Stream stream, Runnable work) {
    if (Arrays.stream(communicators).anyMatch(Communicator::needsWarmUp)) {
      work.run();
      await();
    }
    Supplier<Graph> recording = () -> stream.capture(work);
    for (Communicator communicator : communicators) {
      Supplier<Graph> inner = recording;
      recording = () -> communicator.capture(inner);
    }
    try {
      return recording.get();
    } catch (CaptureViolation e) {
      throw RanksumException.unsupported("its calls cannot be captured: " + e.getMessage());
    }
  }

  /** Whether {@link #traceCulprit} would make further calls. */
  public boolean canTrace(CaseOutcome outcome) {
    return !accuracy.isApproximate()
        && !outcome.findings().isEmpty()
        && rig.oracle().canTrace(outcome.findings().getFirst());
  }

  /**
   * Collective. Where a sum is wrong and no rank is blamed, looks for one with further calls in
   * these buffers, and puts what it finds first.
   */
  public CaseOutcome traceCulprit(CaseOutcome outcome, GuardedBuffers buffers, Placement place) {
    if (!canTrace(outcome)) {
      return outcome;
    }
    Consumer<CheckedCall> makeCall =
        call -> {
          enqueue(communicators[0], call, rig.stream());
          await();
        };
    return rig.oracle()
        .findCulprit(outcome.findings().getFirst(), buffers, place, rig.stream(), makeCall)
        .map(outcome::ledBy)
        .orElse(outcome);
  }

  /** Waits for the main stream. */
  public void await() {
    rig.milestones.awaitAll(communicators);
    rig.context.await(rig.stream(), communicators);
  }

  private long bytesOf(List<CheckedCall> calls) {
    return calls.stream().mapToLong(call -> call.workload().call().bytes(ranks.size())).sum();
  }

  private CaseOutcome outcome(Judgement judgement) {
    boolean tookAlike =
        judgement.tallies().stream().allMatch(counts -> counts.callsJudged() == taken);
    Status status = judgement.status();
    String note =
        refused == 0
            ? ""
            : "%s of %s calls refused: %s".formatted(refused, refused + taken, refusal);
    if (status != Status.WRONG) {
      status = tookAlike && (refused > 0 || judgement.passed()) ? Status.PASS : Status.ERROR;
      note = status == Status.PASS ? note : taken + " calls were made; " + judgement.summary();
    }
    return new CaseOutcome(
        status,
        judgement.callsChecked(),
        takenBytes,
        judgement.wrongElements(),
        judgement.findings(),
        judgement.tallies(),
        note,
        String.join("+", algorithms),
        judgement.digest(),
        judgement.warnings(),
        judgement.largestError().orElse(null));
  }
}

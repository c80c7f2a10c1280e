package dev.ranksum.api;

import dev.ranksum.call.Call;
import dev.ranksum.call.Collective;
import dev.ranksum.call.Collectives;
import dev.ranksum.collective.Communicator;
import dev.ranksum.collective.Contract;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.data.Status;
import dev.ranksum.execute.CallExecutor;
import dev.ranksum.execute.CaseOutcome;
import dev.ranksum.execute.Rig;
import dev.ranksum.oracle.GuardedBuffers;
import dev.ranksum.oracle.Pattern;
import dev.ranksum.oracle.Placement;
import dev.ranksum.oracle.Workload;
import java.util.List;
import java.util.stream.IntStream;

/** The oracle, for tests in any framework. Each method gives every rank the same answer. */
public final class Verification {
  private static final long SEED = 1;
  private static final List<Placement> PLACEMENTS =
      List.of(
          Placement.OUT_OF_PLACE,
          Placement.IN_PLACE,
          new Placement(false, 1, 3),
          new Placement(true, 1, 1));

  private Verification() {}

  /**
   * Collective. Makes back-to-back calls with every pattern, in place and not, aligned and not, and
   * judges each on the device. Gives one line for each fault, so none if all were right.
   */
  public static List<String> faults(AllReducer reducer, ElementType type, ReduceOp op, long count) {
    return faults(reducer, Collectives.ALL_REDUCE.label(), type, op, count);
  }

  /**
   * The same for a collective named as for {@code --collective}, from every root. Where data is
   * split by rank, {@code count} is that of one part. One that does not reduce ignores {@code op}.
   */
  public static List<String> faults(
      AllReducer reducer, String collective, ElementType type, ReduceOp op, long count) {
    Ranksum job = reducer.job();
    Communicator communicator = reducer.unchecked();
    Collective named = Collectives.parse(collective);
    List<Call> calls =
        IntStream.range(0, named.hasRoot() ? job.size() : 1)
            .mapToObj(root -> new Call(named, type, op, count, root))
            .toList();
    if (PLACEMENTS.stream()
        .noneMatch(place -> takes(reducer.contract(), calls.getFirst(), place))) {
      throw RanksumException.unsupported(
          collective + " has no form in place, which is all that the contract takes");
    }
    CaseOutcome outcome =
        job.watched(
            () ->
                run(
                    new Rig(job.context(SEED), job.stream()),
                    reducer.contract(),
                    communicator,
                    calls));
    if (outcome.status() == Status.UNSUPPORTED) {
      throw RanksumException.unsupported(outcome.note());
    }
    return outcome.lines();
  }

  private static CaseOutcome run(
      Rig rig, Contract contract, Communicator communicator, List<Call> calls) {
    GuardedBuffers buffers = rig.slots().add(calls.getFirst().room(communicator.size()), false);
    CallExecutor executor = new CallExecutor(rig, contract.accuracy(), communicator);
    CaseOutcome outcome =
        executor.execute(() -> calls.forEach(call -> check(executor, buffers, call, contract)));
    CaseOutcome traced =
        executor.traceCulprit(
            outcome,
            buffers,
            contract.takes(Contract.Usage.OUT_OF_PLACE)
                ? Placement.OUT_OF_PLACE
                : Placement.IN_PLACE);
    rig.release();
    return traced;
  }

  private static void check(
      CallExecutor executor, GuardedBuffers buffers, Call call, Contract contract) {
    // The exact pattern goes first, since only the first bad call is diagnosed.
    for (Pattern pattern : List.of(Pattern.EXACT, Pattern.RAMP, Pattern.INEXACT, Pattern.SPECIAL)) {
      for (Placement place : PLACEMENTS) {
        if (takes(contract, call, place)) {
          executor.check(buffers.call(new Workload(pattern, call), place));
        }
      }
    }
  }

  private static boolean takes(Contract contract, Call call, Placement place) {
    long offsets = (long) (place.inputOffset() | place.outputOffset()) * call.type().bytes();
    return offsets % contract.alignment() == 0
        && (place.inPlace()
            ? call.collective().worksInPlace() && contract.takes(Contract.Usage.IN_PLACE)
            : contract.takes(Contract.Usage.OUT_OF_PLACE));
  }

  /** Collective. Every rank's text, by rank, so that all ranks can fail a test together. */
  public static List<String> gather(Ranksum job, String mine) {
    return job.watched(() -> job.ranks().gatherTexts(mine));
  }
}

package dev.ranksum.oracle;

import dev.ranksum.call.Part;
import dev.ranksum.data.RankList;
import dev.ranksum.oracle.Symptom.Cause;
import java.util.List;
import java.util.stream.LongStream;

/** The explanations in which data comes from another call. */
record OtherCalls(WrongElements wrong, Recomputer recomputer, CallLog log) {
  private static final int CALLS_AHEAD = 8;
  private static final int BITS_AGAINST_CHANCE = 20;

  /** Nearest first, and then the distances at which a narrow flag would come round again. */
  void tryAll() {
    LongStream near =
        LongStream.rangeClosed(1, CallLog.REMEMBERED)
            .flatMap(
                step -> step <= CALLS_AHEAD ? LongStream.of(-step, step) : LongStream.of(-step));
    LongStream far =
        LongStream.rangeClosed(7, 16)
            .flatMap(bits -> LongStream.rangeClosed(-(1L << bits), 2 - (1L << bits)));
    for (long distance : LongStream.concat(near, far).toArray()) {
      if (wrong.isSolved()) {
        return;
      }
      int bitsNeeded = distance == -1 ? 0 : BITS_AGAINST_CHANCE;
      log.near(wrong.call.number(), distance).ifPresent(other -> tryCall(other, bitsNeeded));
    }
  }

  private void tryCall(CallLog.Entry other, int bitsNeeded) {
    String name =
        "call "
            + other.number()
            + (other.round() == wrong.call.round() ? "" : " of an earlier case");
    if (wrong.call.workload().reduces()) {
      tryResult(other, name, bitsNeeded);
      tryContributions(other, name, bitsNeeded);
    } else {
      tryPart(other, name, bitsNeeded);
      if (!wrong.isSolved()) {
        tryResult(other, name, bitsNeeded);
      }
    }
  }

  private void tryResult(CallLog.Entry other, String name, int bitsNeeded) {
    long[] results = recomputer.outputs(other, wrong.numbers.type(), wrong.indices);
    wrong.tryValues(
        () -> Cause.of(Fault.STALE_RESULT, "they hold the result of " + name),
        bitsNeeded,
        !recomputer.kernels().constants(other.workload(), other.accuracy()).isExact(),
        i -> results[i]);
  }

  private void tryPart(CallLog.Entry other, String name, int bitsNeeded) {
    Part part = wrong.layout.partNear(wrong.indices[0]);
    if (wrong.indices[wrong.size() - 1] < part.at() + part.length()) {
      long[] sent =
          recomputer.inputs(other, wrong.numbers.type(), part.source(), wrong.inputIndices);
      // With one part there is no other to compare with, so nothing points at its sender.
      List<Integer> culprits = wrong.layout.parts().size() > 1 ? List.of(part.source()) : List.of();
      wrong.tryValues(
          () ->
              new Cause(
                  Fault.STALE_INPUT, culprits, wrong.layout.nameOf(part) + " is from " + name),
          bitsNeeded,
          false,
          i -> sent[i]);
    }
  }

  private void tryContributions(CallLog.Entry other, String name, int bitsNeeded) {
    long[][] inputs = recomputer.inputs(other, wrong.numbers.type(), wrong.inputIndices);
    PartialReductions fresh = wrong.partials();
    PartialReductions stale = new PartialReductions(wrong.numbers, wrong.op, inputs);
    for (int each = 0; each < wrong.ranks; each++) {
      int rank = each;
      wrong.tryValues(
          () -> staleInput(List.of(rank), name),
          bitsNeeded,
          true,
          i -> fresh.finish(fresh.add(fresh.without(rank, i), inputs[rank][i])));
    }
    // After the single ranks, so that the simpler explanation wins a tie.
    for (int each = 0; each < wrong.ranks; each++) {
      int rank = each;
      wrong.tryValues(
          () -> staleInput(RankList.where(wrong.ranks, peer -> peer != rank), name),
          bitsNeeded,
          true,
          i -> stale.finish(stale.add(stale.without(rank, i), wrong.inputs[rank][i])));
    }
    wrong.tryValues(
        () -> Cause.of(Fault.STALE_RESULT, "they hold the result of " + name),
        bitsNeeded,
        true,
        i -> stale.finish(stale.all(i)));
  }

  private static Cause staleInput(List<Integer> culprits, String call) {
    return new Cause(Fault.STALE_INPUT, culprits, Wording.contribution(culprits) + " from " + call);
  }
}

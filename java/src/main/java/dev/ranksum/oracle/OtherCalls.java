package dev.ranksum.oracle;

import dev.ranksum.oracle.Symptom.Cause;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** The explanations in which data comes from another call. */
final class OtherCalls {
  private static final int CALLS_AHEAD = 8;
  private static final int BITS_AGAINST_CHANCE = 20;

  private final Scene scene;
  private final Recall recall;
  private final CallLog log;
  private final Partials fresh;

  OtherCalls(Scene scene, Recall recall, CallLog log) {
    this.scene = scene;
    this.recall = recall;
    this.log = log;
    fresh = new Partials(scene.numbers, scene.op, scene.inputs);
  }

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
      if (scene.isSolved()) {
        return;
      }
      int bitsNeeded = distance == -1 ? 0 : BITS_AGAINST_CHANCE;
      log.near(scene.call.number(), distance).ifPresent(other -> tryCall(other, bitsNeeded));
    }
  }

  private void tryCall(CallLog.Entry other, int bitsNeeded) {
    String name =
        "call "
            + other.number()
            + (other.round() == scene.call.round() ? "" : " of an earlier case");
    long[] results = recall.results(other, scene.numbers.type(), scene.indices);
    scene.tryValues(
        () -> Cause.of(Fault.STALE_RESULT, "they hold the result of " + name),
        bitsNeeded,
        !recall.kernels().recipe(other.workload()).isExact(),
        i -> results[i]);
    long[][] inputs = recall.inputs(other, scene.numbers.type(), scene.indices);
    Partials stale = new Partials(scene.numbers, scene.op, inputs);
    for (int each = 0; each < scene.ranks; each++) {
      int rank = each;
      scene.tryValues(
          () -> staleInput(List.of(rank), name),
          bitsNeeded,
          true,
          i -> fresh.finish(fresh.add(fresh.without(rank, i), inputs[rank][i])));
    }
    // After the single ranks, so that the simpler explanation wins a tie.
    for (int each = 0; each < scene.ranks; each++) {
      int rank = each;
      scene.tryValues(
          () -> staleInput(allBut(rank), name),
          bitsNeeded,
          true,
          i -> stale.finish(stale.add(stale.without(rank, i), scene.inputs[rank][i])));
    }
    scene.tryValues(
        () -> Cause.of(Fault.STALE_RESULT, "they hold the result of " + name),
        bitsNeeded,
        true,
        i -> stale.finish(stale.all(i)));
  }

  private List<Integer> allBut(int rank) {
    return IntStream.range(0, scene.ranks).filter(other -> other != rank).boxed().toList();
  }

  private static Cause staleInput(List<Integer> culprits, String call) {
    return new Cause(Fault.STALE_INPUT, culprits, Wording.contribution(culprits) + " from " + call);
  }
}

package dev.ranksum.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ranksum.collective.Communicator;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.Stream;
import dev.ranksum.oracle.CheckedCall;
import dev.ranksum.oracle.GuardedBuffers;
import dev.ranksum.oracle.Judgement;
import dev.ranksum.oracle.Oracle;
import dev.ranksum.oracle.Pattern;
import dev.ranksum.oracle.Placement;
import dev.ranksum.oracle.Workload;
import java.util.List;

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
    Ranksum job = reducer.job();
    Communicator communicator = reducer.unchecked();
    Stream stream = job.stream();
    long bytes = new Workload(Pattern.EXACT, type, op, count).bytes();
    try (Oracle oracle = job.watched(() -> new Oracle(job.ranks(), job.device(), SEED));
        GuardedBuffers buffers = oracle.allocate(bytes)) {
      try {
        // The exact pattern goes first, since only the first bad call is diagnosed.
        for (Pattern pattern :
            List.of(Pattern.EXACT, Pattern.RAMP, Pattern.INEXACT, Pattern.SPECIAL)) {
          for (Placement placement : PLACEMENTS) {
            CheckedCall call = buffers.call(new Workload(pattern, type, op, count), placement);
            call.prepare(stream);
            job.run(
                () -> communicator.allReduce(call.input(), call.output(), count, type, op, stream));
            call.judge(stream);
          }
        }
      } finally {
        job.synchronize();
      }
      Judgement verdict = job.watched(() -> oracle.collect(stream));
      return verdict.passed() ? List.of() : verdict.summary().lines().toList();
    }
  }

  /** Collective. Every rank's text, by rank, so that all ranks can fail a test together. */
  public static List<String> gather(Ranksum job, String mine) {
    return job.watched(() -> job.ranks().allGather(mine.getBytes(UTF_8))).stream()
        .map(bytes -> new String(bytes, UTF_8))
        .toList();
  }
}

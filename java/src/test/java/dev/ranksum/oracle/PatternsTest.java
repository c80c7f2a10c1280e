package dev.ranksum.oracle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.call.Accuracy;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.data.Status;
import dev.ranksum.oracle.Reference.Manner;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class PatternsTest {
  private static final long SEED = 7;

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 7, 8, 24, 100, 130, 1024, 3001})
  void everyCorrectWayOfReducingPasses(int ranks) {
    Random random = new Random(ranks);
    int count = Math.clamp(4000 / ranks, 9, 131);
    try (Rig rig = new Rig(ranks, 1, SEED, 8L * count)) {
      Recomputer recall =
          new Recomputer(new OracleKernels(rig.device, 0, ranks), rig.stream, 0, ranks);
      long number = 0;
      for (Workload workload : workloads(ranks, count, Pattern.values())) {
        for (Manner manner :
            workload.type().isFloatingPoint() ? Manner.values() : new Manner[] {Manner.TREE}) {
          List<CheckedCall> calls =
              rig.prepare(workload, new Placement(false, (int) number % 3, 0));
          long[][] inputs = allInputs(recall, workload, ++number);
          assertThat(rig.inputs(calls)[0]).isEqualTo(inputs[0]);
          Reference reference = new Reference(workload.type(), workload.op(), ranks, manner);
          rig.finish(calls, reference.reduce(inputs, random));
          Judgement verdict = rig.collect();
          assertThat(verdict.passed()).as("%s: %s", manner, verdict.summary()).isTrue();
        }
      }
    }
  }

  @Property(tries = 150)
  void anyOrderPassesAndAnyFlippedBitFails(
      @ForAll Pattern pattern,
      @ForAll ElementType type,
      @ForAll ReduceOp op,
      @ForAll Manner manner,
      @ForAll @IntRange(min = 1, max = 9) int ranks,
      @ForAll @IntRange(min = 1, max = 300) int count,
      @ForAll long seed) {
    Random random = new Random(seed);
    boolean inPlace = random.nextBoolean();
    int offset = random.nextInt(4);
    Placement placement = new Placement(inPlace, offset, inPlace ? offset : random.nextInt(4));
    Reference reference = new Reference(type, op, ranks, manner);
    try (Rig rig = new Rig(ranks, ranks, seed, 8L * count)) {
      List<CheckedCall> calls = rig.prepare(new Workload(pattern, type, op, count), placement);
      rig.finish(calls, reference.reduce(rig.inputs(calls), random));
      Judgement verdict = rig.collect();
      assertThat(verdict.passed()).as(verdict.summary()).isTrue();

      // Where the answer has a tolerance, a flip on one rank shows as a disagreement.
      boolean hasFreeBits = pattern == Pattern.SPECIAL || ranks == 1;
      ReduceOp firmOp = ranks == 1 ? ReduceOp.SUM : op;
      calls =
          rig.prepare(
              new Workload(hasFreeBits ? Pattern.EXACT : pattern, type, firmOp, count), placement);
      long[] result = new Reference(type, firmOp, ranks, manner).reduce(rig.inputs(calls), random);
      List<CheckedCall> others = new ArrayList<>(calls);
      CheckedCall victim = others.remove(random.nextInt(ranks));
      rig.finish(others, result);
      result[random.nextInt(count)] ^= 1L << random.nextInt(8 * type.bytes());
      rig.finish(List.of(victim), result);
      assertThat(rig.collect().status()).isEqualTo(Status.WRONG);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"HALF", "BFLOAT16", "FLOAT", "DOUBLE"})
  void everyElementIsJudgedWhereSpecialValuesRepeat(ElementType type) {
    int first = (1 << 20) / type.bytes();
    Workload workload = new Workload(Pattern.SPECIAL, type, ReduceOp.SUM, first + 4099L);
    try (Rig rig = new Rig(2, 2, SEED, workload.bytes())) {
      List<CheckedCall> calls = rig.prepare(workload, Placement.OUT_OF_PLACE);
      Reference reference = new Reference(type, ReduceOp.SUM, 2, Manner.TREE);
      long[] result = reference.reduce(rig.inputs(calls), new Random(1));
      rig.finish(calls.subList(0, 1), result);
      for (int i = first; i < result.length; i += 3) {
        result[i] ^= 1L << (8 * type.bytes() - 2);
      }
      rig.finish(calls.subList(1, 2), result);
      assertThat(rig.collect().tallies())
          .extracting(RankCounts::wrongElements)
          .containsExactly(0L, Math.ceilDiv(4099L, 3));
    }
  }

  /** On the CPU, long stretches and their ends take different loops. */
  @ParameterizedTest
  @EnumSource(ElementType.class)
  void aDamagedElementIsFoundAtEveryIndex(ElementType type) {
    int count = 300 / type.bytes();
    try (Rig rig = new Rig(2, 2, SEED, 300)) {
      Workload workload = new Workload(Pattern.EXACT, type, ReduceOp.SUM, count);
      for (int i = 0; i < count; i++) {
        int index = i;
        Judgement verdict =
            rig.play(
                workload,
                Placement.OUT_OF_PLACE,
                (_, outputs) -> outputs[1][index] ^= 1,
                calls -> {
                  long at = calls.getFirst().input() + (long) index * type.bytes();
                  rig.write(at, type, rig.read(at, type, 1)[0] ^ 1);
                });
        assertThat(verdict.tallies()).extracting(RankCounts::badCalls).containsExactly(1L, 1L);
        assertThat(verdict.tallies()).extracting(RankCounts::wrongElements).containsExactly(0L, 1L);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 3, 300})
  void anUnwrittenOutputIsWrongInEveryElement(int ranks) {
    try (Rig rig = new Rig(ranks, 1, SEED, 8 * 3001)) {
      for (Workload workload : workloads(ranks, 3001, Pattern.values())) {
        rig.prepare(workload, Placement.OUT_OF_PLACE).getFirst().judge(rig.stream);
        Judgement verdict = rig.collect();
        assertThat(verdict.tallies().getFirst().wrongElements()).as("%s", workload).isEqualTo(3001);
        assertThat(verdict.findings())
            .as("%s", workload)
            .extracting(Diagnosis::fault)
            .containsExactly(Fault.NEVER_WRITTEN);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3, 7, 16, 64})
  void noRanksLossHidesInASingleElement(int ranks) {
    Random random = new Random(ranks);
    try (Rig rig = new Rig(ranks, 1, SEED, 8)) {
      Recomputer recall =
          new Recomputer(new OracleKernels(rig.device, 0, ranks), rig.stream, 0, ranks);
      long number = 0;
      for (Workload workload : workloads(ranks, 1, Pattern.EXACT)) {
        boolean compares = workload.op() == ReduceOp.MIN || workload.op() == ReduceOp.MAX;
        int valueBits = 8 * workload.type().bytes() - 2;
        if (workload.op() == ReduceOp.PROD
            && !workload.type().isSigned()
            && ranks > valueBits + 1) {
          continue;
        }
        Reference reference = new Reference(workload.type(), workload.op(), ranks, Manner.RING);
        int lost = random.nextInt(ranks);
        for (int call = 0; call < ranks; call++) {
          List<CheckedCall> calls = rig.prepare(workload, Placement.IN_PLACE);
          List<long[]> inputs =
              new ArrayList<>(Arrays.asList(allInputs(recall, workload, ++number)));
          inputs.remove(lost);
          rig.finish(calls, reference.reduce(inputs.toArray(long[][]::new), random));
        }
        // The lost rank takes every seat once, and wins a comparison from only one of them.
        assertThat(rig.collect().tallies().getFirst().badCalls())
            .as("%s", workload)
            .isEqualTo(compares ? 1 : contributors(workload, ranks));
      }
    }
  }

  /**
   * An FP8 sum has room for few ranks, and an average by a rounded 1/n for one: they take turns.
   */
  private static int contributors(Workload workload, int ranks) {
    if (!workload.type().saturates() || workload.op() == ReduceOp.PROD) {
      return ranks;
    }
    boolean rounds = workload.op() == ReduceOp.AVG && Integer.bitCount(ranks) > 1;
    return rounds ? 1 : Math.min(ranks, 1 << workload.type().fractionBits());
  }

  @Test
  void theRampIsIndexPlusRank() {
    try (Rig rig = new Rig(3, 3, SEED, 4000)) {
      Workload ramp = new Workload(Pattern.RAMP, ElementType.FLOAT, ReduceOp.SUM, 1000);
      assertThat(rig.inputs(rig.prepare(ramp, Placement.IN_PLACE))[2])
          .isEqualTo(
              IntStream.range(0, 1000).mapToLong(i -> Float.floatToIntBits(i + 2f)).toArray());
    }
  }

  @Test
  void exactResultsUseEveryBitBothWays() {
    try (Rig rig = new Rig(8, 1, SEED, 0)) {
      Recomputer recall = new Recomputer(new OracleKernels(rig.device, 0, 8), rig.stream, 0, 8);
      for (ElementType type : ElementType.values()) {
        Workload workload = new Workload(Pattern.EXACT, type, ReduceOp.SUM, 500);
        long[] results =
            recall.outputs(entry(workload, 1), type, LongStream.range(0, 500).toArray());
        assertThat(Long.bitCount(Arrays.stream(results).reduce(0, (a, b) -> a | b)))
            .isEqualTo(8 * type.bytes());
        // An unsigned total is never below a quarter of the range, which takes one bit.
        assertThat(Long.bitCount(Arrays.stream(results).reduce(-1, (a, b) -> a & b)))
            .isEqualTo(type.isSigned() ? 0 : 1);
      }
    }
  }

  @Test
  void dataDoesNotRepeatAtThe32BitBoundaries() {
    try (Rig rig = new Rig(2, 1, SEED, 0)) {
      Recomputer recall = new Recomputer(new OracleKernels(rig.device, 0, 2), rig.stream, 0, 2);
      Workload huge = new Workload(Pattern.EXACT, ElementType.FLOAT, ReduceOp.SUM, 1L << 40);
      long[] indices = {
        5, 5 + (1L << 29), 5 + (1L << 30), 5 + (1L << 31), 5 + (1L << 32), 5 + (1L << 34)
      };
      assertThat(recall.outputs(entry(huge, 1), huge.type(), indices)).doesNotHaveDuplicates();
    }
  }

  private static long[][] allInputs(Recomputer recall, Workload workload, long number) {
    long[] indices = LongStream.range(0, workload.count()).toArray();
    return recall.inputs(entry(workload, number), workload.type(), indices);
  }

  private static CallLog.Entry entry(Workload workload, long number) {
    return new CallLog.Entry(SEED, 0, number, workload, false, Accuracy.STRICT);
  }

  private static List<Workload> workloads(int ranks, int count, Pattern... patterns) {
    List<Workload> workloads = new ArrayList<>();
    for (Pattern pattern : patterns) {
      for (ElementType type : ElementType.values()) {
        Arrays.stream(ReduceOp.values())
            .filter(op -> pattern.appliesTo(type, op))
            .filter(op -> ranks <= 64 || type != ElementType.F8E4M3 || op != ReduceOp.AVG)
            .forEach(op -> workloads.add(new Workload(pattern, type, op, count)));
      }
    }
    return workloads;
  }
}

package dev.ranksum.oracle;

import static dev.ranksum.data.ElementType.FLOAT;
import static dev.ranksum.data.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ranksum.call.Accuracy;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.Elements;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.data.Status;
import dev.ranksum.oracle.Reference.Manner;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.DoubleUnaryOperator;
import java.util.function.Function;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Libraries that are only close, or that round their own way, under the contracts that say so. */
class AccuracyTest {
  private static final int COUNT = 4099;

  @ParameterizedTest
  @CsvSource({
    "FLOAT, 2, 8, 1",
    "FLOAT, 8, 8, 2",
    "BFLOAT16, 8, 8, 2",
    "HALF, 4, 6, 2",
    "HALF, 8, 4, 2",
    "FLOAT, 3, 3, 2",
    "DOUBLE, 5, 8, 1"
  })
  void aQuantisingLibraryPassesAndItsFaultsAreNamed(
      ElementType type, int ranks, int bits, int stages) {
    try (Rig rig = new Rig(ranks, ranks, ranks, 8L * COUNT)) {
      rig.accuracy = Accuracy.quantised(bits, 32, stages);
      for (ReduceOp op :
          bits < 8 ? List.of(SUM, ReduceOp.AVG, ReduceOp.MAX) : List.of(ReduceOp.values())) {
        Workload workload = new Workload(Pattern.SPECIAL, type, op, COUNT);
        Judgement right = judge(rig, workload, in -> quantised(workload, bits, stages, in));
        assertThat(right.passed()).as(right.summary()).isTrue();
        ErrorSeen seen = right.largestError().orElseThrow();
        assertThat(seen.error()).as("%s", op).isPositive().isLessThan(seen.bound());
      }
      Workload sum = new Workload(Pattern.EXACT, type, SUM, COUNT);
      Function<long[][], long[]> library = in -> quantised(sum, bits, stages, in);
      long[][] kept = new long[1][];
      assertNamed(
          judge(rig, sum, in -> library.apply(with(in, 1, new long[COUNT]))),
          Fault.MISSING_RANK,
          1);
      assertNamed(
          judge(rig, sum, in -> library.apply(with(in, 0, scaled(type, in[0], x -> 2 * x)))),
          Fault.DOUBLED_RANK,
          0);
      judge(
          rig,
          sum,
          in -> {
            kept[0] = in[1];
            return library.apply(in);
          });
      assertNamed(judge(rig, sum, in -> library.apply(with(in, 1, kept[0]))), Fault.STALE_INPUT, 1);
      Judgement shifted =
          judge(
              rig,
              sum,
              library.andThen(
                  out -> {
                    System.arraycopy(out, 1064, out, 1000, 256);
                    return out;
                  }));
      assertThat(shifted.summary()).contains("each belongs 64 elements later");
    }
  }

  @Test
  void fewerBitsThanDeclaredAreWrong() {
    try (Rig rig = new Rig(4, 4, 1, 4L * COUNT)) {
      rig.accuracy = Accuracy.quantised(8, 32, 1);
      Workload sum = new Workload(Pattern.EXACT, FLOAT, SUM, COUNT);
      Judgement judgement = judge(rig, sum, in -> quantised(sum, 6, 1, in));
      assertNamed(judgement, Fault.LOST_PRECISION);
      ErrorSeen seen = judgement.largestError().orElseThrow();
      assertThat(seen.error()).isGreaterThan(2 * seen.bound());
    }
  }

  @ParameterizedTest
  @CsvSource({"0.8, 0", "0, 0.01", "2.5, 0.1"})
  void aToleranceIsAllowedInFullAndNoFurther(double absolute, double relative) {
    try (Rig rig = new Rig(4, 4, 1, 4L * COUNT)) {
      rig.accuracy = Accuracy.tolerance(absolute, relative);
      Workload sum = new Workload(Pattern.RAMP, FLOAT, SUM, COUNT);
      Function<Double, Judgement> offBy =
          share ->
              judge(
                  rig,
                  sum,
                  in ->
                      scaled(
                          FLOAT,
                          reduce(sum, in),
                          x -> x + share * (absolute + relative * Math.abs(x))));
      assertThat(offBy.apply(0.99).passed()).isTrue();
      assertThat(offBy.apply(1.01).wrongElements()).isEqualTo(4 * COUNT);
      assertNamed(
          judge(rig, sum, in -> reduce(sum, with(in, 2, new long[COUNT]))), Fault.MISSING_RANK, 2);
      Workload integers = new Workload(Pattern.EXACT, ElementType.INT32, SUM, COUNT);
      assertThat(
              judge(
                      rig,
                      integers,
                      in -> scaled(integers.type(), reduce(integers, in), x -> x - Math.signum(x)))
                  .status())
          .isEqualTo(Status.WRONG);
    }
  }

  @Test
  void aBoundTooWideToSeeALostRankIsRefused() {
    for (Accuracy wide :
        List.of(
            Accuracy.tolerance(0, 0.5),
            Accuracy.tolerance(100, 0),
            Accuracy.tolerance(Double.POSITIVE_INFINITY, 0),
            Accuracy.quantised(2, 32, 1),
            Accuracy.quantised(8, 32, 1000))) {
      assertThatThrownBy(() -> Oracle.requireJudgeable(wide, 4))
          .hasMessageContaining("too wide to see a lost rank");
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"HALF", "BFLOAT16", "FLOAT", "DOUBLE", "F8E4M3", "F8E5M2"})
  void roundingTowardsZeroAndFlushingAreWarningsUnlessStrict(ElementType type) {
    try (Rig rig = new Rig(3, 3, 1, 8L * COUNT)) {
      Workload special = new Workload(Pattern.SPECIAL, type, SUM, COUNT);
      Arithmetic numbers = new Arithmetic(type);
      LongUnaryOperator flush = bits -> numbers.isSubnormal(bits) ? 0 : bits;
      Function<long[][], long[]> flushing =
          in ->
              mapped(
                  reduce(
                      special,
                      Arrays.stream(in).map(row -> mapped(row, flush)).toArray(long[][]::new)),
                  flush);
      assertThat(judge(rig, special, in -> truncated(type, in)).status()).isEqualTo(Status.WRONG);
      assertThat(judge(rig, special, flushing).status()).isEqualTo(Status.WRONG);

      rig.accuracy = Accuracy.LENIENT;
      assertWarned(judge(rig, special, in -> reduce(special, in)));
      assertWarned(judge(rig, special, in -> truncated(type, in)), Fault.ROUNDED_OTHERWISE);
      // In e4m3, a sum without its subnormal term can also be the other neighbour.
      Judgement flushed = judge(rig, special, flushing);
      assertThat(flushed.passed()).as(flushed.summary()).isTrue();
      assertThat(flushed.warnings()).extracting(Warning::fault).endsWith(Fault.SUBNORMALS_FLUSHED);
      Judgement inexact =
          judge(rig, new Workload(Pattern.INEXACT, type, SUM, COUNT), in -> truncated(type, in));
      assertThat(inexact.passed()).as(inexact.summary()).isTrue();

      // Neither excuses a sum that is exact, or one that is two places off.
      Workload exact = new Workload(Pattern.EXACT, type, SUM, COUNT);
      assertThat(
              judge(rig, exact, in -> mapped(reduce(exact, in), bits -> bits - 1)).wrongElements())
          .isEqualTo(3 * COUNT);
      LongUnaryOperator twoDown =
          bits -> Math.abs(Math.abs(numbers.value(bits)) - 2) < 1 ? bits - 2 : bits;
      assertThat(judge(rig, special, in -> mapped(reduce(special, in), twoDown)).status())
          .isEqualTo(Status.WRONG);
    }
  }

  @Test
  void theDigestTellsWhetherTheSameInputGaveTheSameBits() {
    try (Rig rig = new Rig(4, 4, 1, 4L * COUNT)) {
      Workload sum = new Workload(Pattern.INEXACT, FLOAT, SUM, COUNT);
      long[] digests =
          IntStream.of(1, 1, 2)
              .mapToLong(
                  order -> {
                    rig.oracles.forEach(oracle -> oracle.reseed(5));
                    return judge(
                            rig,
                            sum,
                            in ->
                                new Reference(FLOAT, SUM, 4, Manner.RING)
                                    .reduce(in, new Random(order)))
                        .digest();
                  })
              .toArray();
      assertThat(digests[0]).isEqualTo(digests[1]).isNotEqualTo(digests[2]);
    }
  }

  private static Judgement judge(Rig rig, Workload workload, Function<long[][], long[]> library) {
    List<CheckedCall> calls = rig.prepare(workload, Placement.OUT_OF_PLACE);
    rig.finish(calls, library.apply(rig.inputs(calls)));
    return rig.collect();
  }

  private static void assertNamed(Judgement judgement, Fault fault, Integer... culprits) {
    assertThat(judgement.findings())
        .as(judgement.summary())
        .singleElement()
        .satisfies(
            found -> {
              assertThat(found.fault()).isEqualTo(fault);
              assertThat(found.culprits()).containsExactly(culprits);
            });
  }

  private static void assertWarned(Judgement judgement, Fault... faults) {
    assertThat(judgement.passed()).as(judgement.summary()).isTrue();
    assertThat(judgement.warnings()).extracting(Warning::fault).containsExactly(faults);
  }

  private static long[] reduce(Workload workload, long[][] inputs) {
    return new Reference(workload.type(), workload.op(), inputs.length, Manner.WIDE)
        .reduce(inputs, new Random(1));
  }

  /** Quantises each input and then, with a second stage, the result. */
  private static long[] quantised(Workload workload, int bits, int stages, long[][] inputs) {
    long[] result =
        reduce(
            workload,
            Arrays.stream(inputs)
                .map(row -> quantise(workload.type(), bits, row))
                .toArray(long[][]::new));
    return stages == 1 ? result : quantise(workload.type(), bits, result);
  }

  /** In blocks of 32 that start at an odd place, as those of a rank's slice may. */
  private static long[] quantise(ElementType type, int bits, long[] row) {
    long[] out = new long[row.length];
    for (int start = -13; start < row.length; start += 32) {
      int[] block = IntStream.range(Math.max(0, start), Math.min(row.length, start + 32)).toArray();
      double largest =
          Arrays.stream(block)
              .mapToDouble(i -> Math.abs(Elements.decode(type, row[i])))
              .max()
              .orElseThrow();
      double step = largest == 0 ? 1 : largest / ((1 << (bits - 1)) - 1);
      for (int i : block) {
        out[i] = Elements.encode(type, Math.rint(Elements.decode(type, row[i]) / step) * step);
      }
    }
    return out;
  }

  /** Adds in the order of the ranks, and rounds each sum towards zero. */
  private static long[] truncated(ElementType type, long[][] inputs) {
    return IntStream.range(0, COUNT)
        .mapToLong(
            i ->
                Arrays.stream(inputs)
                    .mapToLong(row -> row[i])
                    .reduce(
                        (first, second) -> {
                          double a = Elements.decode(type, first);
                          double b = Elements.decode(type, second);
                          long nearest = Elements.encode(type, a + b);
                          double value = Elements.decode(type, nearest);
                          boolean grew =
                              Double.isFinite(a)
                                  && Double.isFinite(b)
                                  && (Double.isInfinite(value)
                                      || new BigDecimal(value)
                                              .abs()
                                              .compareTo(
                                                  new BigDecimal(a).add(new BigDecimal(b)).abs())
                                          > 0);
                          return grew ? nearest - 1 : nearest;
                        })
                    .orElseThrow())
        .toArray();
  }

  private static long[][] with(long[][] inputs, int rank, long[] instead) {
    inputs[rank] = instead;
    return inputs;
  }

  private static long[] scaled(ElementType type, long[] row, DoubleUnaryOperator change) {
    return mapped(
        row, bits -> Elements.encode(type, change.applyAsDouble(Elements.decode(type, bits))));
  }

  private static long[] mapped(long[] row, LongUnaryOperator change) {
    return Arrays.stream(row).map(change).toArray();
  }
}

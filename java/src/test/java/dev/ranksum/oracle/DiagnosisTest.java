package dev.ranksum.oracle;

import static dev.ranksum.data.ElementType.BFLOAT16;
import static dev.ranksum.data.ElementType.DOUBLE;
import static dev.ranksum.data.ElementType.FLOAT;
import static dev.ranksum.data.ElementType.HALF;
import static dev.ranksum.data.ElementType.INT32;
import static dev.ranksum.data.ReduceOp.MAX;
import static dev.ranksum.data.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.data.Status;
import dev.ranksum.oracle.Reference.Manner;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.DoubleUnaryOperator;
import java.util.function.Function;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each test plays a library with one fault, on 8 ranks in 2 nodes. */
class DiagnosisTest {
  private static final int RANKS = 8;
  private static final int COUNT = 2001;

  @AutoClose private final Rig rig = new Rig(RANKS, RANKS, 11, 8L * COUNT);
  private Workload workload = new Workload(Pattern.EXACT, FLOAT, SUM, COUNT);

  @ParameterizedTest
  @EnumSource(ElementType.class)
  void aMissingAndADoubledRankAreNamedInEveryType(ElementType type) {
    use(Pattern.EXACT, type, 99);
    Diagnosis missing = onAllRanks(inputs -> reduce(rows(inputs, 0, 1, 2, 3, 4, 6, 7)));
    assertThat(missing.text()).startsWith("all ranks: rank 5's contribution is missing");
    assertThat(missing.blamedRank()).isEqualTo(5);
    Diagnosis doubled = onAllRanks(inputs -> reduce(rows(inputs, 0, 1, 2, 2, 3, 4, 5, 6, 7)));
    assertFinding(doubled, Fault.DOUBLED_RANK, 2);
  }

  @Test
  void aMissingNodeIsNamed() {
    Diagnosis found = onAllRanks(inputs -> reduce(rows(inputs, 0, 1, 2, 3)));
    assertFinding(found, Fault.MISSING_RANK, 4, 5, 6, 7);
  }

  @Test
  void oneRankCountedForAnotherIsNamed() {
    Diagnosis found = onAllRanks(inputs -> reduce(rows(inputs, 0, 1, 2, 3, 4, 5, 6, 0)));
    assertFinding(found, Fault.SWAPPED_RANK, 7, 0);
  }

  @Test
  void aStretchOfTheCallBeforeIsNamedWithItsPlace() {
    long[] earlier = reduce(correctCall());
    Diagnosis found =
        onRankThree(
            inputs -> {
              long[] result = reduce(inputs);
              System.arraycopy(earlier, 1024, result, 1024, 32);
              return result;
            });
    assertThat(found.text())
        .startsWith("rank 3 (node-0")
        .contains("32 elements wrong from index 1024, call 2: they hold the result of call 1");
  }

  @Test
  void aRanksStaleInputIsNamed() {
    long[] earlier = correctCall()[6];
    correctCall();
    Diagnosis found =
        onAllRanks(
            inputs -> {
              inputs[6] = earlier;
              return reduce(inputs);
            });
    assertFinding(found, Fault.STALE_INPUT, 6);
    assertThat(found.text()).contains("from call 1");
  }

  @Test
  void displacedValuesAreNamedWithTheDistance() {
    Diagnosis found =
        onRankThree(
            inputs -> {
              long[] result = reduce(inputs);
              System.arraycopy(result, 700, result, 572, 64);
              return result;
            });
    assertThat(found.text()).contains("each belongs 128 elements later");
  }

  @Test
  void wrongValuesOfEachSimpleKindAreNamed() {
    assertFinding(onRankThree(changed(bits -> bits ^ 4)), Fault.FLIPPED_BIT);
    assertFinding(onRankThree(changed(_ -> 0)), Fault.ZEROED);
    assertFinding(onRankThree(inputs -> inputs[3]), Fault.OWN_INPUT);
    assertFinding(onRankThree(changed(bits -> bits & 0xffff0000L)), Fault.LOST_PRECISION);
    assertFinding(onAllRanks(inputs -> reduce(MAX, inputs)), Fault.WRONG_OPERATION);
  }

  @ParameterizedTest
  @EnumSource(ElementType.class)
  void ranksTimesTheOwnInputAndAWrongDivisorAreNamed(ElementType type) {
    use(Pattern.EXACT, type, 99);
    Diagnosis own = onRankThree(inputs -> reduce(rows(inputs, 3, 3, 3, 3, 3, 3, 3, 3)));
    assertThat(own.text()).contains("they hold 8 times the rank's own input");
    workload = new Workload(Pattern.EXACT, type, ReduceOp.AVG, 99);
    Reference ofOneNode = new Reference(type, ReduceOp.AVG, 4, Manner.TREE);
    assertThat(onAllRanks(inputs -> ofOneNode.reduce(inputs, new Random(1))).text())
        .contains("the sum was divided by 4, not by 8");
  }

  @Test
  void aByteWithAFlippedBitIsNeverTakenForPoison() {
    use(Pattern.EXACT, ElementType.UINT8, COUNT);
    for (int bit : new int[] {0x80, 0x04}) {
      Diagnosis found = onRankThree(changed(bits -> (bits ^ bit) == 0xe5 ? 0xe5 : bits));
      assertFinding(found, Fault.FLIPPED_BIT);
    }
  }

  @Test
  void noiseIsNotExplainedAway() {
    Random random = new Random(5);
    assertFinding(onRankThree(changed(_ -> random.nextInt() >>> 1)), Fault.UNEXPLAINED);
  }

  @Test
  void mishandledSpecialValuesAreNamed() {
    use(Pattern.SPECIAL, HALF, COUNT);
    Diagnosis flushed = onAllRanks(changed(bits -> (bits & 0x7c00) == 0 ? 0 : bits));
    assertFinding(flushed, Fault.SUBNORMALS_FLUSHED);
    Diagnosis clamped = onAllRanks(changed(bits -> (bits & 0x7fff) > 0x7c00 ? 0xfbff : bits));
    assertFinding(clamped, Fault.NAN_DROPPED);
  }

  @Test
  void aSumThatSaturatesIsWrongThoughInfinitiesPassThrough() {
    use(Pattern.SPECIAL, HALF, COUNT);
    Diagnosis found =
        onAllRanks(ofWideSum(sum -> Double.isFinite(sum) ? Math.clamp(sum, -65504, 65504) : sum));
    assertFinding(found, Fault.NAN_DROPPED);
  }

  @Test
  void aSumThatIsTruncatedIsWrong() {
    use(Pattern.SPECIAL, BFLOAT16, COUNT);
    Diagnosis found =
        onAllRanks(
            ofWideSum(sum -> Float.intBitsToFloat(Float.floatToIntBits((float) sum) & -65536)));
    assertThat(found.ranks()).hasSize(RANKS);
  }

  @Test
  void integerSumsMixSignsWithinAnElement() {
    use(Pattern.EXACT, INT32, 8);
    long[][] inputs = correctCall();
    assertThat(IntStream.range(0, 8))
        .anyMatch(i -> Arrays.stream(inputs).map(row -> row[i] >> 31).distinct().count() == 2);
  }

  @Test
  void aRankThatRoundsItsOwnWayIsNamed() {
    use(Pattern.INEXACT, DOUBLE, COUNT);
    Reference other = new Reference(DOUBLE, SUM, RANKS, Manner.RING);
    Diagnosis found = onRankThree(inputs -> other.reduce(inputs, new Random(99)));
    assertFinding(found, Fault.RANKS_DISAGREE);
    assertThat(found.blamedRank()).isEqualTo(3);
  }

  @Test
  void writesOutsideTheOutputAreNamed() {
    List<CheckedCall> calls = rig.prepare(workload, new Placement(false, 1, 3));
    long[] result = reduce(rig.inputs(calls));
    rig.write(calls.get(1).output() + workload.bytes(), FLOAT, 0, 0);
    rig.write(calls.get(2).input() - 4, FLOAT, 0);
    rig.write(calls.get(4).input() + 40, FLOAT, 1);
    rig.finish(calls, result);
    assertThat(rig.collect().findings())
        .extracting(Diagnosis::text)
        .satisfiesExactly(
            text -> assertThat(text).contains("rank 1", "after the output", "reaches 8 bytes"),
            text -> assertThat(text).contains("rank 2", "before the input", "reaches 4 bytes"),
            text -> assertThat(text).contains("rank 4", "1 input element changed from index 10"));
  }

  @Test
  void aCallThatOneRankNeverJudgedIsNoPass() {
    List<CheckedCall> calls = rig.prepare(workload, Placement.IN_PLACE);
    rig.finish(calls.subList(1, RANKS), reduce(rig.inputs(calls)));
    assertThat(rig.collect().status()).isEqualTo(Status.ERROR);
    assertThat(rig.collect().status()).as("with no call at all").isEqualTo(Status.ERROR);
  }

  private void use(Pattern pattern, ElementType type, int count) {
    workload = new Workload(pattern, type, SUM, count);
  }

  private long[][] correctCall() {
    List<CheckedCall> calls = rig.prepare(workload, Placement.OUT_OF_PLACE);
    long[][] inputs = rig.inputs(calls);
    rig.finish(calls, reduce(inputs));
    return inputs;
  }

  private Diagnosis onAllRanks(Function<long[][], long[]> library) {
    List<CheckedCall> calls = rig.prepare(workload, Placement.OUT_OF_PLACE);
    rig.finish(calls, library.apply(rig.inputs(calls)));
    return onlyFinding();
  }

  private Diagnosis onRankThree(Function<long[][], long[]> library) {
    List<CheckedCall> calls = rig.prepare(workload, Placement.OUT_OF_PLACE);
    long[][] inputs = rig.inputs(calls);
    rig.finish(calls.subList(0, 3), reduce(inputs));
    rig.finish(calls.subList(4, RANKS), reduce(inputs));
    rig.finish(calls.subList(3, 4), library.apply(inputs));
    return onlyFinding();
  }

  private Diagnosis onlyFinding() {
    Judgement verdict = rig.collect();
    assertThat(verdict.findings()).as(verdict.summary()).hasSize(1);
    return verdict.findings().getFirst();
  }

  private Function<long[][], long[]> changed(LongUnaryOperator change) {
    return inputs -> Arrays.stream(reduce(inputs)).map(change).toArray();
  }

  /** Adds in doubles, and leaves the way back to the element type to {@code narrow}. */
  private Function<long[][], long[]> ofWideSum(DoubleUnaryOperator narrow) {
    Reference format = new Reference(workload.type(), SUM, RANKS, Manner.WIDE);
    return inputs ->
        IntStream.range(0, COUNT)
            .mapToDouble(i -> Arrays.stream(inputs).mapToDouble(row -> format.decode(row[i])).sum())
            .map(narrow)
            .mapToLong(format::encode)
            .toArray();
  }

  private long[] reduce(long[][] inputs) {
    return reduce(SUM, inputs);
  }

  private long[] reduce(ReduceOp op, long[][] inputs) {
    return new Reference(workload.type(), op, RANKS, Manner.TREE).reduce(inputs, new Random(1));
  }

  private static long[][] rows(long[][] inputs, int... ranks) {
    return Arrays.stream(ranks).mapToObj(rank -> inputs[rank]).toArray(long[][]::new);
  }

  private static void assertFinding(Diagnosis found, Fault fault, Integer... culprits) {
    assertThat(found.fault()).as(found.text()).isEqualTo(fault);
    assertThat(found.culprits()).as(found.text()).containsExactly(culprits);
  }
}

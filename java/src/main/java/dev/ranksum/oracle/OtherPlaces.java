package dev.ranksum.oracle;

import dev.ranksum.call.Call;
import dev.ranksum.call.Part;
import dev.ranksum.oracle.Symptom.Cause;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** The explanation in which right values lie at the wrong index. */
@SuppressWarnings("ArrayRecordComponent") // It is never compared.
record OtherPlaces(
    WrongElements wrong,
    long[] indices,
    long count,
    UnaryOperator<long[]> valuesAt,
    String subject) {
  private static final long NEARBY = 1 << 15;
  private static final int MOST_SHIFTS = 64;
  private static final int BITS_AGAINST_CHANCE = 24;

  /** The elements, which lie in one part, were taken from the wrong place of its source. */
  static OtherPlaces withinSource(WrongElements wrong, Recomputer recomputer) {
    Part part = wrong.layout.partNear(wrong.indices[0]);
    Call call = wrong.call.workload().call();
    return new OtherPlaces(
        wrong,
        wrong.inputIndices,
        call.collective().inputCount(call, part.source(), wrong.ranks),
        at -> {
          long[] sources = new long[at.length];
          Arrays.fill(sources, part.source());
          return recomputer.results(wrong.call, call.type(), sources, at);
        },
        wrong.layout.isOneWholeReduction() ? "" : wrong.layout.nameOf(part));
  }

  /** The elements belong at another place of this rank's output. */
  static OtherPlaces withinOutput(WrongElements wrong, Recomputer recomputer) {
    return new OtherPlaces(
        wrong,
        wrong.indices,
        wrong.layout.outputCount(),
        at -> recomputer.outputs(wrong.call, wrong.numbers.type(), at),
        "the output");
  }

  /**
   * Looks twice, as the first wrong element may be the one that a shift brought in from outside.
   */
  void tryAll() {
    for (int sample : new int[] {wrong.size() / 2, 0}) {
      for (long shift : shiftsThatExplain(sample)) {
        if (!wrong.isSolved()) {
          tryShift(shift);
        }
      }
    }
  }

  /** Among the nearby elements, and those a power of two or whole slices away; shortest first. */
  private List<Long> shiftsThatExplain(int sample) {
    if (wrong.isSolved()) {
      return List.of();
    }
    long index = indices[sample];
    LongStream powers = LongStream.range(16, 56).map(bits -> 1L << bits);
    LongStream slices =
        LongStream.range(1, wrong.ranks)
            .flatMap(
                k -> LongStream.of(count / wrong.ranks * k, Math.ceilDiv(count, wrong.ranks) * k));
    LongStream far =
        LongStream.concat(powers, slices)
            .flatMap(step -> LongStream.of(index - step, index + step));
    LongStream near =
        LongStream.range(Math.max(0, index - NEARBY), Math.min(count, index + NEARBY + 1));
    long[] sources = LongStream.concat(near, far).filter(at -> at >= 0 && at < count).toArray();
    long[] values = valuesAt.apply(sources);
    return IntStream.range(0, sources.length)
        .filter(i -> wrong.misfit(sample, values[i], false) <= 1)
        .mapToObj(i -> sources[i] - index)
        .sorted(Comparator.comparingLong(Math::abs))
        .limit(MOST_SHIFTS)
        .toList();
  }

  private void tryShift(long shift) {
    long[] shifted = resultsShiftedBy(shift);
    String distance = Wording.count(Math.abs(shift), "element");
    String off = Wording.count(Math.abs(shift) * wrong.numbers.type().bytes(), "byte") + " off";
    String text =
        (subject.isEmpty() ? "they are displaced: each" : subject + " is " + off + ": each element")
            + " belongs "
            + distance
            + (shift > 0 ? " later" : " earlier");
    wrong.tryValues(
        () -> Cause.of(Fault.DISPLACED, text), BITS_AGAINST_CHANCE, false, i -> shifted[i]);
    if (wrong.explained() < wrong.size()) {
      long[] opposite = resultsShiftedBy(-shift);
      wrong.tryValues(
          () ->
              Cause.of(
                  Fault.DISPLACED, "they are displaced: swapped with those " + distance + " away"),
          BITS_AGAINST_CHANCE,
          false,
          i -> wrong.misfit(i, shifted[i], false) <= 1 ? shifted[i] : opposite[i]);
    }
  }

  private long[] resultsShiftedBy(long shift) {
    long[] sources = Arrays.stream(indices).map(i -> Math.floorMod(i + shift, count)).toArray();
    return valuesAt.apply(sources);
  }
}

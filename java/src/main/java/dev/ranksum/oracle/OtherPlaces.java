package dev.ranksum.oracle;

import dev.ranksum.oracle.Symptom.Cause;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** The explanation in which right values lie at the wrong index. */
final class OtherPlaces {
  private static final long NEARBY = 1 << 15;
  private static final int MOST_SHIFTS = 64;
  private static final int BITS_AGAINST_CHANCE = 24;

  private final WrongElements wrong;
  private final Recomputer recomputer;
  private final long count;

  OtherPlaces(WrongElements wrong, Recomputer recomputer) {
    this.wrong = wrong;
    this.recomputer = recomputer;
    count = wrong.call.workload().count();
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
    long index = wrong.indices[sample];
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
    long[] values = recomputer.results(wrong.call, wrong.numbers.type(), sources);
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
    wrong.tryValues(
        () ->
            Cause.of(
                Fault.DISPLACED,
                "they are displaced: each belongs "
                    + distance
                    + (shift > 0 ? " later" : " earlier")),
        BITS_AGAINST_CHANCE,
        false,
        i -> shifted[i]);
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
    long[] sources =
        Arrays.stream(wrong.indices).map(i -> Math.floorMod(i + shift, count)).toArray();
    return recomputer.results(wrong.call, wrong.numbers.type(), sources);
  }
}

package dev.ranksum.scenario.sweep.matrix;

import static dev.ranksum.data.Sizes.KIB;
import static dev.ranksum.data.Sizes.MIB;
import static dev.ranksum.scenario.sweep.cases.Places.IN;
import static dev.ranksum.scenario.sweep.cases.Places.OUT;

import dev.ranksum.data.ElementType;
import dev.ranksum.oracle.Pattern;
import dev.ranksum.oracle.Placement;
import dev.ranksum.scenario.sweep.cases.Axis;
import dev.ranksum.scenario.sweep.cases.Case;
import dev.ranksum.scenario.sweep.cases.CountList;
import dev.ranksum.scenario.sweep.cases.Kind;
import dev.ranksum.scenario.sweep.cases.Places;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.LongStream;

/** Cases that vary what is reduced: type, count, size and alignment. */
final class ShapeCases {
  private static final int VECTOR_BYTES = 16;

  private ShapeCases() {}

  /** Every pattern, in place and not, at a tiny, a round and a prime count. */
  static Case basic(Case reducing) {
    return CaseSpace.everyPattern(reducing.as(Kind.TYPES))
        .counts(1031, 3, 256)
        .places(OUT, IN, Places.out(1, 1));
  }

  /** Every count from 0, to beyond the rank count and {@code last}. */
  static Case everyCount(Case reducing, int ranks, int last) {
    return reducing
        .as(Kind.COUNTS)
        .with(Axis.COUNT, CountList.range(0, Math.max(last, 2 * ranks + 1)));
  }

  /** Every remainder of {@code modulus}, from {@code bytes} up. */
  static Case remainders(Case reducing, long bytes, int modulus) {
    long first = bytes / reducing.widestElement();
    return reducing
        .as(Kind.COUNTS)
        .with(Axis.COUNT, CountList.range(first, first + modulus - 1))
        .places(OUT, IN)
        .calls(modulus);
  }

  /** Each offset within a vector, for either buffer and both, and some whole vectors. */
  static Case alignments(Case reducing) {
    int perVector = VECTOR_BYTES / reducing.widestElement();
    List<Placement> places = new ArrayList<>();
    for (int offset = 1;
        offset <= Placement.LARGEST_OFFSET;
        offset += offset < perVector ? 1 : offset) {
      places.add(Places.out(offset, 0));
      places.add(Places.out(0, offset));
      places.add(Places.out(offset, offset));
      places.add(Places.in(offset));
      if (offset < perVector) {
        places.add(Places.out(offset, offset % Math.max(1, perVector - 1) + 1));
        places.add(Places.out(offset % Math.max(1, perVector - 1) + 1, offset));
      }
    }
    return reducing
        .as(Kind.ALIGNMENT)
        .with(Axis.PLACE, places.stream().distinct().toList())
        .counts(1029);
  }

  /** Ranks that differ in alignment. */
  static Case skewed(Case reducing) {
    return reducing.as(Kind.ALIGNMENT).with(Axis.SKEW, true).counts(5, 1024, 8195).places(OUT, IN);
  }

  /** A case for each boundary, smallest first, with the counts at it and on either side. */
  static List<Case> boundaries(Case reducing, Target target) {
    ElementType type = CaseSpace.type(reducing);
    return target.boundaries(reducing, type).stream()
        .map(bytes -> Math.max(1, bytes / type.bytes()))
        .distinct()
        .sorted()
        .map(count -> reducing.as(Kind.BOUNDARIES).counts(count - 1, count, count + 1))
        .toList();
  }

  /** Powers of two, one either side and halfway between, where most libraries change course. */
  static List<Case> powersOfTwo(Case reducing, long firstBytes, long lastBytes) {
    return LongStream.iterate(firstBytes, bytes -> bytes <= lastBytes, bytes -> 2 * bytes)
        .map(bytes -> bytes / reducing.widestElement())
        .mapToObj(n -> reducing.as(Kind.SIZES).counts(n - 1, n, n + 1, n + n / 2).places(OUT, IN))
        .toList();
  }

  /** Powers of two and one either side, all in one case. */
  static Case aroundPowersOfTwo(Case reducing, long firstBytes, long lastBytes) {
    List<Long> counts =
        powersOfTwo(reducing, firstBytes, lastBytes).stream()
            .flatMap(power -> power.get(Axis.COUNT).stream().limit(3))
            .toList();
    return reducing.as(Kind.SIZES).with(Axis.COUNT, counts).places(OUT, IN).calls(counts.size());
  }

  /** Sizes that grow by {@code ratio}, so that no wider window of sizes goes untried. */
  static List<Case> ladder(Case reducing, long firstBytes, long lastBytes, double ratio) {
    List<Case> cases = new ArrayList<>();
    for (double bytes = (double) firstBytes; bytes <= lastBytes; bytes *= ratio) {
      cases.add(
          reducing
              .as(Kind.SIZES)
              .counts((long) bytes / reducing.widestElement())
              .places(CaseSpace.PLACES.get(cases.size() % CaseSpace.PLACES.size())));
    }
    return cases;
  }

  /** As {@link #ladder} in one case, whose counts are by turns odd, round and even but ragged. */
  static Case spread(Case reducing, long firstBytes, long lastBytes, double ratio) {
    List<Long> counts = new ArrayList<>();
    for (Case step : ladder(reducing, firstBytes, lastBytes, ratio)) {
      long count = step.get(Axis.COUNT).getFirst();
      long grain = Math.max(1, Long.highestOneBit(count) / 16);
      counts.add(
          List.of(count | 1, count / grain * grain, count / 4 * 4 + 2).get(counts.size() % 3));
    }
    return reducing
        .as(Kind.SIZES)
        .with(Axis.COUNT, List.copyOf(counts))
        .with(Axis.PLACE, CaseSpace.PLACES)
        .calls(counts.size());
  }

  /** Counts that people type, and rows of activations. */
  static Case usualCounts(Case reducing) {
    return reducing
        .as(Kind.COUNTS)
        .counts(500, 768, 1000, 2000, 3000, 5000, 5120, 7168, 10_000, 14_336, 20_480, 100_000)
        .places(OUT, IN);
  }

  /** One call of a prime count just above {@code bytes}. */
  static Case above(Case reducing, long bytes, Placement place) {
    long count =
        BigInteger.valueOf(bytes / reducing.widestElement()).nextProbablePrime().longValue();
    return reducing.as(Kind.SIZES).counts(count).places(place);
  }

  /**
   * Middling sizes, where a library has left its path for small messages, placed every way. Which
   * size gets which place moves on with the type.
   */
  static List<Case> middling(Case reducing) {
    List<Placement> places = new ArrayList<>(CaseSpace.PLACES);
    Collections.rotate(places, CaseSpace.type(reducing).code());
    long round = 32 * KIB / reducing.widestElement();
    return List.of(
        CaseSpace.everyPattern(above(reducing, 16 * KIB, OUT)).places(OUT, IN),
        reducing
            .as(Kind.SIZES)
            .counts(round, round, round + 2, 4 * round + 3, 2 * round)
            .with(Axis.PLACE, List.copyOf(places))
            .calls(places.size()));
  }

  /**
   * Each reduction beyond a mebibyte, so that each type and each operation is placed every way, and
   * has both prime and round counts.
   */
  static List<Case> large(List<Case> reductions) {
    int ways = CaseSpace.PLACES.size();
    List<Case> cases = new ArrayList<>();
    for (Case reducing : reductions) {
      int i = cases.size();
      Placement place = CaseSpace.PLACES.get((i + i / ways) % ways);
      cases.add(i % 2 == 0 ? above(reducing, MIB, place) : round(reducing, MIB + 16 * KIB, place));
    }
    return cases;
  }

  /** A power of two, as most real messages are. */
  static Case round(Case reducing, long bytes, Placement... places) {
    return reducing.as(Kind.SIZES).counts(bytes / reducing.widestElement()).places(places);
  }

  /** Values that round, and special ones, on a path for long messages. */
  static Case hardValues(Case reducing, long bytes) {
    return above(reducing, bytes, OUT).patterns(Pattern.INEXACT, Pattern.SPECIAL);
  }
}

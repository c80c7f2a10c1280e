package dev.ranksum.oracle;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import java.lang.foreign.MemorySegment;

/**
 * A pattern's constants for one type, operation and rank count: {@code PatternConstants} of
 * constants.cuh.
 *
 * <p>In each word every rank has a seat. Seat s, from 1 to {@code contributors - 1}, holds {@code
 * least + (random & spreadMask) + (s & stepMask)}, and seat 0 makes up the total. The constants are
 * as large as they can be without a partial result overflowing or rounding.
 */
final class PatternConstants {
  static final int BYTES = 112;

  private static final int RAMP = 0;
  private static final int SUMS = 1;
  private static final int AVERAGES = 2;
  private static final int ROUNDING = 3;
  private static final int PRODUCTS = 4;
  private static final int ROUNDING_PRODUCTS = 5;
  private static final int EXTREMES = 6;
  private static final int SPECIAL = 7;
  private static final double RAMP_TOLERANCE = 1e-3;

  private final ElementType type;
  private final ReduceOp op;
  private final int ranks;
  private final Arithmetic numbers;
  private int shape;
  private int contributors;
  private int stepMask;
  private int exponentLow;
  private int exponentSpan;
  private long least;
  private long spreadMask;
  private long totalLeast;
  private long totalMask;
  private long multiplier = 1;
  private long remainder;
  private double relative;
  private double absolute;

  PatternConstants(Pattern asked, ElementType type, ReduceOp op, int ranks) {
    this.type = type;
    this.op = op;
    this.ranks = ranks;
    numbers = new Arithmetic(type);
    contributors = ranks;
    if (op == ReduceOp.AVG
        && type.isFloatingPoint()
        && ranks > Math.scalb(0.5, type.exponentBias())) {
      throw RanksumException.unsupported(
          "an average of %s over %d ranks cannot be judged: a library may round 1/n to that type"
              .formatted(type.label(), ranks));
    }
    Pattern pattern = asked.appliesTo(type, op) ? asked : Pattern.EXACT;
    if (pattern == Pattern.RAMP) {
      ramp();
    } else if (pattern == Pattern.SPECIAL) {
      special();
    } else if (compares()) {
      shape = EXTREMES;
    } else if (op == ReduceOp.PROD) {
      products(pattern == Pattern.INEXACT);
    } else if (!type.isFloatingPoint()) {
      integerSums(pattern == Pattern.INEXACT);
    } else if (pattern == Pattern.INEXACT) {
      roundingSums();
    } else {
      exactSums();
    }
  }

  /** Whether there is only one right answer. */
  boolean isExact() {
    return relative == 0;
  }

  void writeTo(MemorySegment arguments) {
    int[] ints = {
      type.code(), op.code(), shape, ranks, contributors, stepMask, exponentLow, exponentSpan
    };
    long[] longs = {least, spreadMask, stepSum(), totalLeast, totalMask, multiplier, remainder};
    double[] doubles = {op == ReduceOp.AVG ? 1.0 / ranks : 1, relative, absolute};
    MemorySegment.copy(ints, 0, arguments, JAVA_INT, 0, ints.length);
    MemorySegment.copy(longs, 0, arguments, JAVA_LONG, 32, longs.length);
    MemorySegment.copy(doubles, 0, arguments, JAVA_DOUBLE, 88, doubles.length);
  }

  private boolean compares() {
    return op == ReduceOp.MIN || op == ReduceOp.MAX;
  }

  private void ramp() {
    shape = RAMP;
    boolean mayRound = type.isFloatingPoint() && type.precision() >= ElementType.FLOAT.precision();
    long room = mayRound ? Long.MAX_VALUE : largestWhole();
    if (compares()) {
      stepMask = (int) Math.min(maskCovering(ranks - 1), room / 2);
      remainder = op == ReduceOp.MAX ? Math.min(ranks - 1, stepMask) : 0;
      spreadMask = maskWithin(room - stepMask);
    } else {
      contributors = (int) Math.min(ranks, room / 2);
      fitSteps(room - contributors);
      spreadMask = maskWithin((room - stepSum()) / contributors);
      multiplier = contributors;
      remainder = stepSum();
    }
    if (type.isFloatingPoint()) {
      boolean narrowAverage = op == ReduceOp.AVG && !mayRound;
      if (narrowAverage) {
        contributors = Math.min(contributors, mostWhoseLossShows());
        multiplier = contributors;
        remainder = stepSum();
      }
      absolute = RAMP_TOLERANCE;
      relative = Math.max(RAMP_TOLERANCE, mayRound || narrowAverage ? sumBound() : 0);
    } else if (op == ReduceOp.AVG) {
      spreadMask = contributors == ranks ? spreadMask : 0;
      multiplier = 1;
      remainder /= ranks;
    }
  }

  /** An inexact average leaves the largest remainder, which must be dropped; an exact one none. */
  private void integerSums(boolean leavesRemainder) {
    shape = SUMS;
    long largest = largestWhole();
    if (op == ReduceOp.SUM) {
      totalLeast = 1L << (type.bits() - 2);
      totalMask = totalLeast - 1 + (type.isSigned() ? 0 : 2 * totalLeast);
    } else if (2L * ranks - 1 <= largest) {
      multiplier = ranks;
      remainder = leavesRemainder ? ranks - 1 : 0;
      long highest = (largest - remainder) / ranks;
      totalMask = maskWithin(highest / 2);
      totalLeast = highest - totalMask;
    } else if (ranks <= largest) {
      multiplier = ranks;
      totalLeast = 1;
    } else {
      remainder = largest;
    }
    fitShares(totalLeast * multiplier + remainder, 1);
  }

  private void exactSums() {
    shape = op == ReduceOp.AVG ? AVERAGES : SUMS;
    chooseExponents();
    long smallestTotal = 1L << (type.precision() - 1);
    if (op == ReduceOp.SUM || Integer.bitCount(ranks) == 1) {
      fitShares(smallestTotal, 1);
      return;
    }
    // 1/n rounds, so every share must be large enough for its loss to exceed twice the tolerance.
    while (contributors > 1 && contributors * 2L * (contributors + 2) > smallestTotal) {
      contributors--;
    }
    fitShares(smallestTotal, Math.min(smallestTotal, 2L * (contributors + 2)));
    relative = sumBound();
    absolute = underflowBound();
  }

  private void roundingSums() {
    shape = ROUNDING;
    chooseExponents();
    contributors = Math.min(ranks, mostWhoseLossShows());
    stepMask = (int) maskCovering(contributors - 1);
    spreadMask = maskWithin((1L << (type.precision() - 2)) / (stepMask + 1) - 1);
    relative = sumBound();
    absolute = underflowBound();
  }

  private void products(boolean inexact) {
    shape = inexact ? ROUNDING_PRODUCTS : PRODUCTS;
    int valueBits = type.bits() - (type.isSigned() ? 1 : 0);
    int doublings = type.isFloatingPoint() ? Math.min(60, type.exponentBias() - 5) : valueBits - 2;
    contributors = Math.min(ranks, doublings + 1);
    spreadMask = -1L >>> (Long.SIZE - (valueBits - (contributors - 1)));
    relative = inexact ? bound(2) : 0;
  }

  private void special() {
    shape = SPECIAL;
    if (op == ReduceOp.AVG) {
      relative = bound(3);
      absolute = 2 * numbers.smallestSubnormal();
    }
  }

  /** Sizes the shares so that those of all contributors fit in {@code total}. */
  private void fitShares(long total, long leastShare) {
    least = leastShare;
    contributors = (int) Math.min(contributors, total / least);
    long spare = total - contributors * least;
    fitSteps(spare);
    spreadMask = contributors == 1 ? 0 : maskWithin((spare - stepSum()) / (contributors - 1));
  }

  /** Gives every seat a value of its own if there is room, and else repeats them. */
  private void fitSteps(long room) {
    stepMask = (int) maskCovering(contributors - 1);
    while (stepSum() > room) {
      stepMask >>= 1;
    }
  }

  /** The sum of {@code seat & stepMask} over the contributors. */
  private long stepSum() {
    long cycle = stepMask + 1L;
    long rest = contributors % cycle;
    return contributors / cycle * (cycle * stepMask / 2) + rest * (rest - 1) / 2;
  }

  /** Keeps last places normal, after a division by the rank count too, and totals finite. */
  private void chooseExponents() {
    if (type.exponentBits() < ElementType.FLOAT.exponentBits()) {
      int growth = Integer.SIZE - Integer.numberOfLeadingZeros(ranks - 1);
      // A word's exponents reach 7 above its lowest.
      int highest = Math.max(7, 2 * type.exponentBias() - (shape == ROUNDING ? 13 : 8));
      exponentLow = Math.min(highest, type.precision() + (op == ReduceOp.AVG ? growth : 0));
      exponentSpan = highest - exponentLow + 1;
    } else {
      int reach = type == ElementType.DOUBLE ? 500 : 60;
      exponentLow = type.exponentBias() - reach;
      exponentSpan = 2 * reach;
    }
  }

  /** With more contributors than this, the bound on a sum that rounds would exceed one of them. */
  private int mostWhoseLossShows() {
    return (int) Math.sqrt(Math.scalb(0.5, type.precision())) - 1;
  }

  /** An average may round 1/n, and each input times that, before it adds. */
  private double sumBound() {
    return bound(contributors - 1 + (op == ReduceOp.AVG ? 2 : 0));
  }

  /** The relative error of so many roundings, and of the oracle's own three in 32 or 64 bits. */
  private double bound(int roundings) {
    double own = Math.min(type.roundoff(), ElementType.FLOAT.roundoff());
    double error = roundings * type.roundoff() + 3 * own;
    return error / (1 - error);
  }

  private double underflowBound() {
    return op == ReduceOp.AVG ? contributors * numbers.smallestSubnormal() : 0;
  }

  private long largestWhole() {
    if (type.isFloatingPoint()) {
      return (1L << type.precision()) - 1;
    }
    int valueBits = type.fractionBits();
    return valueBits >= Long.SIZE - 1 ? Long.MAX_VALUE : (1L << valueBits) - 1;
  }

  /** The smallest 2^k - 1 that is at least {@code value}. */
  private static long maskCovering(long value) {
    return value == 0 ? 0 : -1L >>> Long.numberOfLeadingZeros(value);
  }

  /** The largest 2^k - 1 that is at most {@code value}. */
  private static long maskWithin(long value) {
    long covering = maskCovering(value);
    return covering == value ? value : covering >>> 1;
  }
}

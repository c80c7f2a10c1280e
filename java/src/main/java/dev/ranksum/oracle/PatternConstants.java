package dev.ranksum.oracle;

import dev.ranksum.call.Accuracy;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.Elements;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.Struct;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A pattern's constants for one type, operation and rank count: {@code PatternConstants} of
 * constants.cuh.
 *
 * <p>In each word every rank has a seat. Seat s, from 1 to {@code contributors - 1}, holds {@code
 * least + (random & spreadMask) + (s & stepMask)}, and seat 0 makes up the total. The constants are
 * as large as they can be without a partial result overflowing or rounding.
 */
final class PatternConstants {
  /** The kernels' generators. */
  enum Shape {
    RAMP,
    SUMS,
    AVERAGES,
    ROUNDING,
    PRODUCTS,
    ROUNDING_PRODUCTS,
    EXTREMES,
    SPECIAL,
    APPROXIMATE,
    MOVED,
    MOVED_MARKERS
  }

  private static final double RAMP_TOLERANCE = 1e-3;

  private final ElementType type;
  private final ReduceOp op;
  private final int ranks;
  private final Arithmetic numbers;
  private Shape shape = Shape.MOVED;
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
  private double edgeAbsolute;
  private int stretchShift;
  private int edgeWords;
  private final boolean isLenient;
  private @Nullable ApproximateSums approximate;

  PatternConstants(Workload workload, Accuracy accuracy, int ranks) {
    type = workload.type();
    op = workload.op();
    this.ranks = ranks;
    numbers = new Arithmetic(type);
    contributors = ranks;
    isLenient =
        workload.reduces()
            && type.isFloatingPoint()
            && !accuracy.strict()
            && !accuracy.isApproximate();
    if (workload.reduces()
        && op == ReduceOp.AVG
        && type.isFloatingPoint()
        && ranks > Math.scalb(0.5, type.exponentBias())) {
      throw RanksumException.unsupported(
          "an average of %s over %d ranks cannot be judged: a library may round 1/n to that type"
              .formatted(type.label(), ranks));
    }
    Pattern pattern =
        workload.pattern().appliesTo(workload.call()) ? workload.pattern() : Pattern.EXACT;
    if (!workload.reduces()) {
      shape = pattern == Pattern.SPECIAL ? Shape.MOVED_MARKERS : Shape.MOVED;
    } else if (accuracy.isApproximate() && type.isFloatingPoint()) {
      approximate(
          ApproximateSums.choose(accuracy, type, op, ranks)
              .orElseThrow(
                  () ->
                      RanksumException.unsupported(
                          "the contract's error bound on a %s %s over %d ranks is too wide to see a lost rank"
                              .formatted(type.label(), op.label(), ranks))),
          accuracy);
    } else if (pattern == Pattern.RAMP) {
      ramp();
    } else if (pattern == Pattern.SPECIAL) {
      special();
    } else if (compares()) {
      shape = Shape.EXTREMES;
    } else if (op == ReduceOp.PROD) {
      products(pattern == Pattern.INEXACT);
    } else if (!type.isFloatingPoint()) {
      integerSums(pattern == Pattern.INEXACT);
    } else if (pattern == Pattern.INEXACT && type.saturates()) {
      approximate(ApproximateSums.ofRounding(accuracy, type, ranks), accuracy);
    } else if (pattern == Pattern.INEXACT) {
      roundingSums();
    } else {
      exactSums();
    }
  }

  /** Whether there is only one right answer. */
  boolean isExact() {
    return relative == 0 && absolute == 0;
  }

  /** The sizes and the bound, if the inputs are those for a library that is only close. */
  Optional<ApproximateSums> approximate() {
    return Optional.ofNullable(approximate);
  }

  Shape shape() {
    return shape;
  }

  /** Sets all but the shape. */
  void writeTo(Struct constants) {
    constants
        .set("type", type.code())
        .set("elementBytes", type.bytes())
        .set("op", op.code())
        .set("ranks", ranks)
        .set("contributors", contributors)
        .set("stepMask", stepMask)
        .set("exponentLow", exponentLow)
        .set("exponentSpan", exponentSpan)
        .set("least", least)
        .set("spreadMask", spreadMask)
        .set("stepSum", stepSum())
        .set("totalLeast", totalLeast)
        .set("totalMask", totalMask)
        .set("multiplier", multiplier)
        .set("remainder", remainder)
        .setFloating("factor", op == ReduceOp.AVG ? 1.0 / ranks : 1)
        .setFloating("relative", relative)
        .setFloating("absolute", absolute)
        .setFloating("edgeAbsolute", edgeAbsolute)
        .set("stretchShift", stretchShift)
        .set("edgeWords", edgeWords)
        .set("isLenient", isLenient ? 1 : 0);
  }

  private boolean compares() {
    return op == ReduceOp.MIN || op == ReduceOp.MAX;
  }

  private void ramp() {
    shape = Shape.RAMP;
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
    shape = Shape.SUMS;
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
    shape = op == ReduceOp.AVG ? Shape.AVERAGES : Shape.SUMS;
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
    shape = Shape.ROUNDING;
    chooseExponents();
    contributors = Math.min(ranks, mostWhoseLossShows());
    stepMask = (int) maskCovering(contributors - 1);
    spreadMask = maskWithin((1L << (type.precision() - 2)) / (stepMask + 1) - 1);
    relative = sumBound();
    absolute = underflowBound();
  }

  private void products(boolean inexact) {
    shape = inexact ? Shape.ROUNDING_PRODUCTS : Shape.PRODUCTS;
    int valueBits = type.bits() - (type.isSigned() ? 1 : 0);
    int doublings = type.isFloatingPoint() ? Math.min(60, type.exponentBias() - 5) : valueBits - 2;
    contributors = Math.min(ranks, doublings + 1);
    spreadMask = -1L >>> (Long.SIZE - (valueBits - (contributors - 1)));
    relative = inexact ? bound(2) : 0;
  }

  private void approximate(ApproximateSums sums, Accuracy accuracy) {
    shape = Shape.APPROXIMATE;
    approximate = sums;
    contributors = sums.contributors();
    least = Elements.encode(type, sums.least());
    spreadMask = Elements.encode(type, sums.scale()) - least - 1;
    relative = sums.relative();
    absolute = sums.absolute();
    if (accuracy.isQuantised()) {
      // Its bound does not shrink when terms cancel, so each can have a sign of its own.
      spreadMask |= op == ReduceOp.PROD ? 0 : numbers.signBit();
      edgeAbsolute = sums.edgeAbsolute();
      // A block's elements need not be adjacent: some kernels interleave those of two or four.
      long reach = 4L * Math.min(accuracy.block(), 1 << 20);
      edgeWords = (int) Math.ceilDiv(reach, Math.max(1, Integer.BYTES / type.bytes()));
      stretchShift = Long.SIZE - Long.numberOfLeadingZeros(4L * edgeWords - 1);
    }
  }

  private void special() {
    shape = Shape.SPECIAL;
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
      int highest = Math.max(7, 2 * type.exponentBias() - (shape == Shape.ROUNDING ? 13 : 8));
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

package dev.ranksum.oracle;

import dev.ranksum.call.Accuracy;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The inputs and the error bound for a library that is only close; see approximate.cuh. In each
 * element {@code contributors} ranks hold a size from {@code least} up to {@code scale}.
 *
 * @param absolute with {@code relative} times the result, the bound
 * @param edgeAbsolute what it grows by where a quantised block may straddle two sets of
 *     contributors
 */
record ApproximateSums(
    int contributors,
    double least,
    double scale,
    double absolute,
    double relative,
    double edgeAbsolute) {
  /** Judging an element takes a step for each. */
  private static final int MOST_CONTRIBUTORS = 16;

  /** A tolerance is stated for data of about unit size, so inputs may not outgrow it at will. */
  private static final double LARGEST_SCALE = 64;

  /** A contribution should be this many times the bound. */
  private static final double WANTED_MARGIN = 4;

  /** With no more than this, the library's own error could hide the loss of a contribution. */
  private static final double LEAST_MARGIN = 2;

  /** As many contributors as stand far outside the bound; empty if not even one stands outside. */
  static Optional<ApproximateSums> choose(
      Accuracy accuracy, ElementType type, ReduceOp op, int ranks) {
    boolean adds = op == ReduceOp.SUM || op == ReduceOp.AVG;
    int most = adds ? Math.min(ranks, MOST_CONTRIBUTORS) : 1;
    Stream<ApproximateSums> roomy =
        IntStream.iterate(most, k -> k >= Math.min(most, 2), k -> k - 1)
            .mapToObj(k -> of(accuracy, type, op, ranks, k, 0.5))
            .filter(sums -> sums.margin(op, ranks) >= WANTED_MARGIN);
    Stream<ApproximateSums> tight =
        IntStream.of(Math.min(most, 2), 1)
            .mapToObj(k -> of(accuracy, type, op, ranks, k, 0.75))
            .filter(sums -> sums.margin(op, ranks) > LEAST_MARGIN);
    return Stream.concat(roomy, tight).findFirst();
  }

  /** For FP8, whose own rounding is as coarse. Three are the fewest whose order can matter. */
  static ApproximateSums ofRounding(Accuracy accuracy, ElementType type, int ranks) {
    return of(accuracy, type, ReduceOp.SUM, ranks, Math.min(ranks, 3), 0.5);
  }

  private static ApproximateSums of(
      Accuracy accuracy, ElementType type, ReduceOp op, int ranks, int contributors, double least) {
    double factor = factor(op, ranks);
    double roundoff = type.roundoff() * (accuracy.strict() || !accuracy.isApproximate() ? 1 : 2);
    double rounding =
        grown(roundoff, contributors - 1 + (op == ReduceOp.AVG ? 2 : 0))
            + (contributors + 2) * Math.min(type.roundoff(), ElementType.FLOAT.roundoff());
    double underflow =
        op == ReduceOp.AVG ? contributors * new Arithmetic(type).smallestSubnormal() : 0;
    if (accuracy.isQuantised()) {
      // Half a step of a block's largest value, and a scale that is kept in 16 bits.
      double once =
          1 / (Math.scalb(1.0, accuracy.bits()) - 2)
              + 2 * Math.max(type.roundoff(), ElementType.HALF.roundoff());
      double each = grown(once, accuracy.stages() * (op == ReduceOp.PROD ? ranks : 1));
      double all = contributors * ((1 + each) * (1 + rounding) - 1);
      double edge = contributors < ranks ? each : 0;
      return new ApproximateSums(
          contributors, least, 1, all * factor + underflow, 0, edge * factor);
    }
    double scale = 1;
    double largest =
        op == ReduceOp.PROD
            ? 1
            : Math.min(LARGEST_SCALE, Math.scalb(1.0, type.exponentBias()) / contributors);
    while (2 * scale <= largest && accuracy.absolute() > scale * factor / 32) {
      scale *= 2;
    }
    double relative = (1 + accuracy.relative()) * (1 + rounding) - 1;
    return new ApproximateSums(
        contributors, least * scale, scale, accuracy.absolute() + underflow, relative, 0);
  }

  /** The bound on a result of this size, anywhere. */
  double bound(double size) {
    return absolute + edgeAbsolute + relative * size;
  }

  /** The smallest contribution, in error bounds. */
  private double margin(ReduceOp op, int ranks) {
    double factor = factor(op, ranks);
    return least * factor / (absolute + relative * contributors * scale * factor);
  }

  static double factor(ReduceOp op, int ranks) {
    return op == ReduceOp.AVG ? 1.0 / ranks : 1;
  }

  /** The relative error of so many steps that each err by so much. */
  private static double grown(double error, double steps) {
    return Math.expm1(steps * Math.log1p(error));
  }
}

package dev.ranksum.oracle.norm;

import dev.ranksum.call.AllReduceRmsNorm;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

/** One token of a fused call, by column, and the arithmetic for trying explanations on it. */
record TokenData(
    AllReduceRmsNorm norm,
    IntToDoubleFunction h,
    IntToDoubleFunction residual,
    IntToDoubleFunction input,
    IntToDoubleFunction weight,
    double staticScale) {
  static final double LARGEST_E4M3 = 448;

  double sum(int column) {
    return h.applyAsDouble(column) - residual.applyAsDouble(column);
  }

  static double squares(IntToDoubleFunction values, int from, int to) {
    return IntStream.range(from, to).mapToDouble(values).map(value -> value * value).sum();
  }

  double meanSquare(IntToDoubleFunction values) {
    return squares(values, 0, norm.hidden()) / norm.hidden();
  }

  double largest(IntToDoubleFunction values) {
    return IntStream.range(0, norm.hidden()).mapToDouble(values).map(Math::abs).max().orElseThrow();
  }

  /** The right divisor, given a mean square. */
  double root(double meanSquare) {
    return Math.sqrt(meanSquare + norm.eps());
  }

  IntToDoubleFunction weighted(IntToDoubleFunction values, double divisor, double bias) {
    return column -> values.applyAsDouble(column) / divisor * (bias + weight.applyAsDouble(column));
  }

  /** The output, had h been divided by this. */
  IntToDoubleFunction dividedBy(double divisor) {
    return weighted(h, divisor, norm.bias());
  }

  IntToDoubleFunction y() {
    return dividedBy(root(meanSquare(h)));
  }
}

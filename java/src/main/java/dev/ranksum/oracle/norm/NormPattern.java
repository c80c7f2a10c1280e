package dev.ranksum.oracle.norm;

import dev.ranksum.call.AllReduceRmsNorm;
import dev.ranksum.call.Call;
import dev.ranksum.data.ElementType;
import dev.ranksum.device.Struct;
import dev.ranksum.oracle.Pattern;
import dev.ranksum.oracle.Workload;

/** Chooses the constants of cuda/norm/pattern.cuh. docs/fused.md derives them. */
final class NormPattern {
  /** A float holds every whole number up to this. */
  private static final double EXACT_IN_FLOAT = 0x1p24;

  /**
   * In roundings of a float: 3 for the mean and eps, which the root halves; 6 for an approximate
   * root and reciprocal; 2 for the products; and 1 for a square that rounds.
   */
  private static final int FLOAT_ROUNDINGS = 12;

  /** An approximate division by the scale, and the oracle's own maximum and conversion. */
  private static final int FLOAT_ROUNDINGS_OF_FP8 = 6;

  private NormPattern() {}

  /** The largest relative error of y; with FP8 output, of a token's scale and of y / scale. */
  static double bound(Call call) {
    boolean quantises = AllReduceRmsNorm.of(call).fp8() != AllReduceRmsNorm.Fp8.NONE;
    double inFloat =
        (FLOAT_ROUNDINGS + (quantises ? FLOAT_ROUNDINGS_OF_FP8 : 0)) * ElementType.FLOAT.roundoff();
    // Before the weight, after it, and after a division by the scale.
    int narrowings = call.type() == ElementType.FLOAT ? 0 : quantises ? 3 : 2;
    return Math.pow(1 + call.type().roundoff(), narrowings) * (1 + inFloat) - 1;
  }

  static void writeTo(Struct pattern, Workload workload, int ranks) {
    AllReduceRmsNorm norm = AllReduceRmsNorm.of(workload.call());
    ElementType type = workload.type();
    // In its own unit, h is so small that a row's squares add up exactly.
    int amplitude = (int) Math.min(127, Math.sqrt(EXACT_IN_FLOAT / norm.hidden()));
    double usualRms = amplitude / 2.5;
    pattern
        .set("ranks", ranks)
        .set("precision", type.precision())
        .set("amplitude", amplitude)
        .set("special", workload.pattern() == Pattern.SPECIAL ? 1 : 0)
        .set("smallExponent", Math.round(Math.log(Math.sqrt(norm.eps()) / usualRms) / Math.log(2)))
        // No subnormals, which a library may flush.
        .set("leastExponent", 1 - type.exponentBias())
        .setFloating("bound", bound(workload.call()));
  }
}

package dev.ranksum.report.compare;

import dev.ranksum.report.Statistics;
import dev.ranksum.report.Timing;
import java.util.Arrays;

/** How far apart two medians could lie by chance, judged from the scatter of the raw samples. */
final class Noise {
  private static final double STANDARD_ERRORS = 3;
  private static final int FEWEST_SAMPLES = 3;

  /** For normal data, turns the median absolute deviation into the standard deviation. */
  private static final double SIGMA_PER_DEVIATION = 1.4826;

  /** The median's standard error is this much larger than the mean's. */
  private static final double MEDIAN_OVER_MEAN = 1.2533;

  private Noise() {}

  /** In microseconds. A side with too few samples is taken to scatter as {@code guide} does. */
  static double allowance(Timing base, Timing next, Timing guide) {
    double baseSigma = sigma(isEnough(base) ? base : guide);
    double nextSigma = sigma(isEnough(next) ? next : guide);
    return STANDARD_ERRORS
        * MEDIAN_OVER_MEAN
        * Math.hypot(baseSigma / root(base), nextSigma / root(next));
  }

  /** Whether even the best new sample is slower, by the factor, than the worst old one. */
  static boolean whollySlower(Timing base, Timing next, double factor) {
    return isEnough(base)
        && isEnough(next)
        && next.samples().stream().mapToDouble(Double::doubleValue).min().orElseThrow()
            > factor * base.samples().stream().mapToDouble(Double::doubleValue).max().orElseThrow();
  }

  static boolean isEnough(Timing timing) {
    return timing.samples().size() >= FEWEST_SAMPLES;
  }

  /** Robust, so that one interrupted sample cannot excuse a slowdown. */
  private static double sigma(Timing timing) {
    if (!isEnough(timing)) {
      return 0;
    }
    double[] samples = Statistics.toArray(timing.samples());
    double median = Statistics.median(samples);
    double deviation =
        Statistics.median(Arrays.stream(samples).map(each -> Math.abs(each - median)).toArray());
    return Double.isFinite(deviation) ? SIGMA_PER_DEVIATION * deviation : 0;
  }

  private static double root(Timing timing) {
    return Math.sqrt(Math.max(1, timing.samples().size()));
  }
}

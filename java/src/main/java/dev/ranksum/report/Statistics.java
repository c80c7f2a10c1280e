package dev.ranksum.report;

import java.util.Arrays;
import java.util.Collection;

/** Summaries of samples. Each needs at least one sample, and leaves its argument unchanged. */
public final class Statistics {
  private Statistics() {}

  public static double median(double... samples) {
    return percentile(samples, 50);
  }

  /** Interpolates linearly between the two nearest samples, as NumPy does. */
  public static double percentile(double[] samples, double percent) {
    if (samples.length == 0) {
      throw new IllegalArgumentException("no samples");
    }
    double[] sorted = samples.clone();
    Arrays.sort(sorted);
    double position = percent / 100 * (sorted.length - 1);
    int below = (int) position;
    int above = Math.min(below + 1, sorted.length - 1);
    return sorted[below] + (position - below) * (sorted[above] - sorted[below]);
  }

  public static double[] toArray(Collection<Double> samples) {
    return samples.stream().mapToDouble(Double::doubleValue).toArray();
  }
}

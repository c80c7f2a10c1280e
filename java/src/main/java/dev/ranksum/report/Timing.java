package dev.ranksum.report;

import com.fasterxml.jackson.annotation.JsonIgnore;
import java.util.Arrays;
import java.util.List;

/** Microseconds per call: the raw samples, in the order taken, and their summary. */
public record Timing(double median, double p95, double min, List<Double> samples) {
  /** A sample is a loop of calls on one stream, divided by its length. */
  public static final String LOOP = "loop";

  /** As {@link #LOOP}, with the loop captured in a graph and replayed (nccl-tests' -G). */
  public static final String GRAPH_LOOP = "graph-loop";

  /** As {@link #GRAPH_LOOP}, with a dependent kernel between calls, less that kernel's time. */
  public static final String GRAPH_DEPENDENT = "graph-dependent";

  /** The detail of a case of bench that holds its time as nccl-tests takes it: by the host. */
  public static final String TABLE_TIME = "table_time_us";

  public Timing {
    samples = List.copyOf(samples);
  }

  public static Timing of(double... micros) {
    // A picosecond is far below any clock, and the digits past it would double the file.
    double[] samples = Arrays.stream(micros).map(Timing::rounded).toArray();
    return new Timing(
        rounded(Statistics.median(samples)),
        rounded(Statistics.percentile(samples, 95)),
        Statistics.percentile(samples, 0),
        Arrays.stream(samples).boxed().toList());
  }

  /** With this much taken off each sample, but none below zero. */
  public Timing less(double micros) {
    return of(samples.stream().mapToDouble(sample -> Math.max(0, sample - micros)).toArray());
  }

  /** Whether another time can be held against it. */
  @JsonIgnore
  public boolean isUsable() {
    return median > 0 && Double.isFinite(median);
  }

  static double rounded(double value) {
    return Math.rint(value * 1e6) / 1e6;
  }
}

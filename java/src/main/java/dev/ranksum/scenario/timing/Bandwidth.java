package dev.ranksum.scenario.timing;

/**
 * An all-reduce's bandwidth in GB/s, where a GB is 10^9 bytes.
 *
 * @param algorithm the message's bytes over the time
 * @param bus what each link of a ring must carry for that: times 2(n - 1)/n
 */
public record Bandwidth(double algorithm, double bus) {
  public static Bandwidth of(long bytes, double micros, int ranks) {
    double algorithm = micros > 0 ? bytes / micros / 1e3 : 0;
    return new Bandwidth(algorithm, algorithm * 2 * (ranks - 1) / ranks);
  }
}

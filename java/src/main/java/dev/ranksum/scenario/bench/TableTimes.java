package dev.ranksum.scenario.bench;

import dev.ranksum.scenario.timing.TablePass;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;

/**
 * A case's microseconds per call by nccl-tests' method.
 *
 * @param micros combined over the ranks by {@code -a}
 * @param cpuMicros rank 0's, to submit
 * @param byProcess each iteration's on each process's slowest rank; empty lists without {@code -I}
 */
record TableTimes(double micros, double cpuMicros, List<List<Double>> byProcess) {
  /** Of single iterations, under the names in nccl-tests' JSON. */
  record Spread(
      int skippedIterations,
      double minUs,
      double maxUs,
      double avgUs,
      double p50Us,
      double p95Us,
      double p99Us,
      double stdevUs,
      double cvPct,
      List<Double> timesUs) {}

  static TableTimes of(List<TablePass.Times> byRank, Average average, int ranksPerProcess) {
    List<List<Double>> byProcess =
        byRank.stream()
            .map(TablePass.Times::iterations)
            .gather(Gatherers.windowFixed(ranksPerProcess))
            .map(TableTimes::slowest)
            .toList();
    return new TableTimes(
        average.over(byRank.stream().map(TablePass.Times::micros).toList()),
        byRank.getFirst().cpuMicros(),
        byProcess);
  }

  Spread spread(int skipped) {
    List<Double> all = slowest(byProcess);
    double[] sorted = all.stream().skip(skipped).mapToDouble(time -> time).sorted().toArray();
    int n = sorted.length;
    double mean = Arrays.stream(sorted).sum() / n;
    double deviation =
        Math.sqrt(Arrays.stream(sorted).map(time -> (time - mean) * (time - mean)).sum() / n);
    return new Spread(
        skipped,
        sorted[0],
        sorted[n - 1],
        mean,
        sorted[n / 2],
        sorted[Math.ceilDiv(95 * n, 100) - 1],
        sorted[Math.ceilDiv(99 * n, 100) - 1],
        deviation,
        mean > 0 ? 100 * deviation / mean : 0,
        all);
  }

  private static List<Double> slowest(List<List<Double>> rows) {
    return IntStream.range(0, rows.getFirst().size())
        .mapToObj(i -> rows.stream().mapToDouble(row -> row.get(i)).max().orElseThrow())
        .toList();
  }
}

package dev.ranksum.cli;

import dev.ranksum.data.RanksumException;
import dev.ranksum.scenario.Scenario;
import dev.ranksum.scenario.doctor.Doctor;
import dev.ranksum.scenario.doctor.DoctorOptions;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "doctor",
    description = "Say whether this allocation is fit to run on, and which rank or link is not.",
    footer = {
      "  srun --mpi=pmix ranksum doctor --expect-ranks 16",
      "  ranksum -np 8 doctor --backend nccl --min-bandwidth 10"
    })
final class DoctorCommand extends JobCommand {
  private static final Duration LONGEST_PATIENCE = Duration.ofSeconds(10);

  @Option(
      names = "--min-bandwidth",
      paramLabel = "GB/s",
      description = "A link with less is slow (default 0.05).")
  @Nullable Double minBandwidth;

  @Option(
      names = "--max-latency",
      paramLabel = "MICROSECONDS",
      description = "A link with more is slow (default 5000).")
  @Nullable Double maxLatency;

  @Option(
      names = "--slow-factor",
      paramLabel = "X",
      description = "A link X times slower than its like is slow (default 2; 20 on host).")
  @Nullable Double slowFactor;

  @Option(
      names = "--passes",
      paramLabel = "N",
      description = "Test each link N times, to catch one that fails now and then (default 1).")
  int passes = 1;

  @Option(
      names = "--all-pairs",
      description = "Test the links between every two nodes: N - 1 rounds, instead of log N.")
  boolean allPairs;

  @Option(
      names = "--retest-rounds",
      paramLabel = "N",
      description = "Rounds for retesting slow links apart from each other (default 32).")
  int retestRounds = 32;

  private @Nullable Doctor doctor;

  @Override
  Scenario scenario() {
    requireAtLeast("--min-bandwidth", minBandwidth, 0);
    requireAtLeast("--max-latency", maxLatency, 0);
    requireAtLeast("--slow-factor", slowFactor, 1);
    requireAtLeast("--passes", passes, 1);
    requireAtLeast("--retest-rounds", retestRounds, 1);
    if (doctor == null) {
      doctor =
          new Doctor(
              new DoctorOptions(
                  patience(),
                  passes,
                  allPairs,
                  retestRounds,
                  minBandwidth,
                  maxLatency,
                  slowFactor));
    }
    return doctor;
  }

  /** A silent link is given up well before the watchdog would end the job. */
  private Duration patience() {
    Duration share = common.timeout().dividedBy(4);
    return share.isZero() || share.compareTo(LONGEST_PATIENCE) > 0 ? LONGEST_PATIENCE : share;
  }

  private static void requireAtLeast(String option, @Nullable Number value, int least) {
    if (value != null && !(value.doubleValue() >= least && Double.isFinite(value.doubleValue()))) {
      throw RanksumException.badInput(
          "%s takes a number from %s up, not %s".formatted(option, least, value));
    }
  }
}

package dev.ranksum.cli;

import dev.ranksum.collective.Backends;
import dev.ranksum.collective.CommunicatorOptions;
import dev.ranksum.collective.Contract;
import dev.ranksum.collective.ContractFile;
import dev.ranksum.data.Choices;
import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Devices;
import dev.ranksum.job.JobSettings;
import dev.ranksum.scenario.Settings;
import dev.ranksum.scenario.TypedOption;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of every command that runs as a job. */
final class CommonOptions {
  private static final int LONGEST_TIMEOUT_SECONDS = 1_000_000;

  @Option(
      names = "--device",
      paramLabel = "auto|cuda|host",
      description = "Where to run. auto takes host, the CPU, only if no CUDA driver is installed.")
  String device = "auto";

  @Option(
      names = "--backend",
      paramLabel = "LIST",
      completionCandidates = BackendKinds.class,
      description =
          "Comma-separated, from: ${COMPLETION-CANDIDATES} (default ll). A file follows a colon.")
  String backend = "ll";

  @Option(names = "--algorithm", paramLabel = "NAME", description = "Force this algorithm.")
  @Nullable String algorithm;

  @Option(
      names = "--contract",
      paramLabel = "FILE",
      description = "What the back ends take and promise.")
  @Nullable Path contract;

  @Option(names = "--tuning", paramLabel = "FILE", description = "A table from bench --tune.")
  @Nullable Path tuning;

  @Option(names = "--share-gpus", description = "Let ranks share a GPU.")
  boolean shareGpus;

  @Option(
      names = "--no-p2p",
      description = "Go through pinned host memory, as GPUs with no peer access do.")
  boolean noP2p;

  @Option(names = "--nodes", paramLabel = "N", description = "Treat one machine as N nodes.")
  @Nullable Integer nodes;

  @Option(
      names = {"-g", "--ngpus"},
      paramLabel = "N",
      description = "Ranks in each JVM, one GPU each (default 1).")
  int gpusPerProcess = 1;

  @Option(
      names = "--expect-ranks",
      paramLabel = "N",
      description = "Fail unless the job has N ranks.")
  @Nullable Integer expectedRanks;

  @Option(
      names = "--bootstrap-interface",
      paramLabel = "NAME",
      description = "The network interface on which ranks meet (default: try each).")
  @Nullable String bootstrapInterface;

  @Option(names = "--seed", paramLabel = "N", description = "Repeat the data of an earlier run.")
  @Nullable Long seed;

  @Option(
      names = {"-T", "--timeout"},
      paramLabel = "SECONDS",
      description = "No progress for this long is a hang (default 60; 0 for none).")
  double timeoutSeconds = JobSettings.DEFAULT_TIMEOUT_SECONDS;

  @Option(
      names = "--out",
      paramLabel = "DIR",
      description = "Where result.json and the reports go (default: a new directory in results/).")
  @Nullable Path out;

  @Option(names = "--junit", description = "Also write JUnit XML beside result.json.")
  boolean junit;

  @Option(names = "--csv", description = "Also write CSV beside result.json.")
  boolean csv;

  @Option(
      names = "--prometheus",
      paramLabel = "FILE",
      description = "Keep the run's metrics in this file, for a text-file collector.")
  @Nullable Path metrics;

  static final class BackendKinds implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return Backends.forms().stream().map(Backends::kind).iterator();
    }
  }

  /** Checks the options. {@code given} is those that were typed, in a form that ranks compare. */
  Settings settings(
      String command,
      List<String> line,
      List<TypedOption> typed,
      List<String> given,
      int ranksPerProcess) {
    if (ranksPerProcess < 1 || ranksPerProcess > JobSettings.MAX_RANKS_PER_PROCESS) {
      throw RanksumException.badInput(
          "-g: one JVM drives 1 to %s ranks, not %s"
              .formatted(JobSettings.MAX_RANKS_PER_PROCESS, ranksPerProcess));
    }
    JobSettings job =
        new JobSettings(
            timeout(),
            ranksPerProcess,
            positiveOrZero("--nodes", nodes),
            positiveOrZero("--expect-ranks", expectedRanks),
            bootstrapInterface,
            given);
    return new Settings(
        command,
        line,
        typed,
        job,
        Choices.pick("device", device, Devices.CHOICES, name -> name),
        shareGpus,
        noP2p,
        backends(),
        contract(),
        CommunicatorOptions.withTimeout(timeout()).withAlgorithm(algorithm).withTuning(tuning),
        seed,
        out,
        junit,
        csv,
        metrics);
  }

  List<String> backends() {
    List<String> names = Arrays.stream(backend.split(",", -1)).map(String::strip).toList();
    if (names.contains("") || names.stream().distinct().count() < names.size()) {
      throw RanksumException.badInput(
          "--backend '" + backend + "' has an empty or repeated name. Write a list like ll,nccl");
    }
    return names;
  }

  Duration timeout() {
    if (!(timeoutSeconds >= 0 && timeoutSeconds <= LONGEST_TIMEOUT_SECONDS)) {
      throw RanksumException.badInput(
          "--timeout takes 0 (for none) to %s seconds, not %s"
              .formatted(LONGEST_TIMEOUT_SECONDS, timeoutSeconds));
    }
    return Duration.ofMillis((long) Math.ceil(timeoutSeconds * 1000));
  }

  private static int positiveOrZero(String option, @Nullable Integer value) {
    return value == null ? 0 : Bounds.within(option, value, 1, Integer.MAX_VALUE);
  }

  /** Reads the file once now, so that a fault in it is told before the job starts. */
  @Nullable Path contract() {
    if (contract != null) {
      ContractFile.read(contract, Contract.UNDECLARED);
    }
    return contract;
  }
}

package dev.ranksum.cli;

import dev.ranksum.data.RanksumException;
import dev.ranksum.scenario.bench.Loop;
import dev.ranksum.scenario.bench.TableOptions;
import java.nio.file.Path;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code bench} that choose what nccl-tests' table and JSON show. */
final class TableFlags {
  @Option(
      names = {"-C", "--report_cputime"},
      paramLabel = "0|1",
      description = "Show the host's time to submit in the time column.")
  int cpuTime;

  @Option(
      names = {"-S", "--report_timestamps"},
      paramLabel = "0|1",
      description = "End each row with the time of day.")
  int timestamps;

  @Option(
      names = {"-I", "--per_iter_timing"},
      paramLabel = "0|1",
      description = "Also time each iteration, and show their spread.")
  int perIteration;

  @Option(
      names = {"-K", "--per_iter_skip"},
      paramLabel = "N",
      description = "Leave the first N iterations out of that spread.")
  int skipped;

  @Option(
      names = {"-M", "--memory"},
      paramLabel = "0|1",
      description = "Show the device memory that the run took.")
  int memory;

  @Option(
      names = {"-p", "--parallel_init"},
      paramLabel = "0|1",
      description = "Only reported: ranks always start in parallel.")
  int parallelInit;

  @Option(
      names = {"-J", "--output_file"},
      paramLabel = "FILE.json",
      description = "Also write nccl-tests' JSON.")
  @Nullable Path json;

  @Option(
      names = "--as-nccl-tests",
      description =
          "Match nccl-tests in every row and line, as the programs in launch/nccl-tests do.")
  boolean standIn;

  TableOptions options(Loop loop, int threads, int gpus, NcclTestsVariables variables) {
    if (json != null && !json.toString().toLowerCase(Locale.ROOT).endsWith(".json")) {
      throw RanksumException.badInput("-J writes JSON, so its file must end in .json: " + json);
    }
    // nccl-tests goes on without a -K that it cannot use, and the header says what was used.
    int skip =
        loop.table().perIteration() && skipped < loop.iterations() ? Math.max(0, skipped) : 0;
    return new TableOptions(
        standIn,
        threads,
        gpus,
        parallelInit != 0,
        cpuTime != 0,
        timestamps != 0,
        skip,
        memory != 0,
        variables.minBandwidth().orElse(null),
        json);
  }
}

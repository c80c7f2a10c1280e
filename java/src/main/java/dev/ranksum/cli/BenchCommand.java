package dev.ranksum.cli;

import static dev.ranksum.cli.CaseOptions.isAll;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.report.compare.Thresholds;
import dev.ranksum.scenario.Scenario;
import dev.ranksum.scenario.bench.LimitedBench;
import dev.ranksum.scenario.bench.Messages;
import dev.ranksum.scenario.bench.Mode;
import dev.ranksum.scenario.bench.ModeBench;
import dev.ranksum.scenario.bench.OnNamedGpus;
import dev.ranksum.scenario.bench.Registration;
import dev.ranksum.scenario.timing.TimedCall;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
    name = "bench",
    description = "Measure latency and bandwidth by size, with nccl-tests' flags and table.",
    preprocessor = NcclTestsGaps.class,
    footer = {
      "  ranksum -np 8 bench -b 8 -e 128M -f 2",
      "  ranksum -np 8 bench --backend ll,nccl --sizes 1K,10K,1M -G 1 -n 100",
      "  ranksum -np 8 bench --collective all_gather,alltoall -b 1K -e 64M -f 4",
      "  ranksum -np 8 bench --mode sequential,grouped,graph --ops 16 --bytes 10K",
      "  ranksum -np 8 bench --tune=my-node.json"
    })
final class BenchCommand extends JobCommand {
  private static final int MOST_OPS = 4096;
  private static final int MOST_SAMPLES = 100_000;
  private static final Set<String> MODE_OPTIONS = Set.of("--ops", "--replays", "--bytes");

  @Spec @Nullable CommandSpec spec;
  @Mixin LoopOptions loop = new LoopOptions();
  @Mixin CollectiveOptions collectives = new CollectiveOptions();
  @Mixin CaseOptions cases = new CaseOptions();

  @Option(
      names = {"-t", "--nthreads"},
      paramLabel = "N",
      description = "Multiplies -g: a JVM drives this many times as many ranks (default 1).")
  int threads = 1;

  @Option(
      names = {"-c", "--check"},
      paramLabel = "N",
      description = "Judge every timed pass, and at least N (default 1); 0 leaves all unchecked.")
  int checks = 1;

  @Option(
      names = {"-u", "--unalign"},
      paramLabel = "N",
      description = "Start the buffers N elements past an aligned address (default 0).")
  int unalign;

  @Option(
      names = {"-R", "--local_register"},
      paramLabel = "0|1|2",
      split = ",",
      description = "Buffers: 0 plain (default), 1 registered, 2 symmetric; or a list.")
  List<Integer> registrations = List.of(0);

  @Option(
      names = "--samples",
      paramLabel = "N",
      description =
          "How often each case is timed for its median, p95 and minimum (default 10; 0 for the table only).")
  int samples = 10;

  @Option(
      names = "--mode",
      paramLabel = "MODE",
      description = "Measure submission instead: sequential, grouped or graph; a list, or all.")
  @Nullable String mode;

  @Option(names = "--ops", paramLabel = "N", description = "With --mode: calls (default 4).")
  int ops = 4;

  @Option(names = "--replays", paramLabel = "N", description = "With --mode graph (default 5).")
  int replays = 5;

  @Option(
      names = "--bytes",
      paramLabel = "SIZE",
      description = "With --mode: the size of each call (default 4M).")
  String bytes = "4M";

  @Option(
      names = "--thresholds",
      paramLabel = "FILE",
      description = "Fixed limits by size; a case that breaks one is slow (exit code 5).")
  @Nullable Path thresholds;

  @Mixin TuneOption tune = new TuneOption();

  NcclTestsVariables variables = new NcclTestsVariables(System.getenv());

  @Override
  int ranksPerProcess() {
    Bounds.within("-t", threads, 1, Short.MAX_VALUE);
    return threads * Math.clamp(common.gpusPerProcess, Short.MIN_VALUE, Short.MAX_VALUE);
  }

  @Override
  Scenario scenario() {
    Scenario bench = limited();
    return variables.firstGpu().<Scenario>map(first -> new OnNamedGpus(bench, first)).orElse(bench);
  }

  private Scenario limited() {
    if (thresholds == null) {
      return measurement();
    }
    Thresholds limits = Thresholds.read(thresholds);
    if (!limits.hasFixedLimit()) {
      throw RanksumException.badInput(
          thresholds
              + " has no fixed limit, and bench has no baseline for a slowdown. Add a [[limit]] with min_busbw_gbs or max_time_us, or use compare");
    }
    return new LimitedBench(measurement(), limits);
  }

  private Scenario measurement() {
    List<OptionSpec> given =
        spec == null ? List.of() : spec.commandLine().getParseResult().matchedOptions();
    if (tune.file != null || mode != null) {
      variables.refuseThoseOfTheTable(mode == null ? "--tune" : "--mode");
    }
    if (tune.file != null) {
      return tune.scenario(given, cases, loop.sizes);
    }
    Bounds.within("--samples", samples, mode == null ? 0 : 1, MOST_SAMPLES);
    for (OptionSpec option : given) {
      String name = option.longestName();
      if (mode == null && MODE_OPTIONS.contains(name)) {
        throw RanksumException.badInput(name + " needs --mode sequential, grouped or graph");
      }
      if (mode != null && (LoopOptions.has(name) || name.equals("--count"))) {
        throw RanksumException.badInput(
            String.join(" or ", option.names())
                + " does not go with --mode, which takes --bytes, --ops and --replays");
      }
    }
    if (mode == null) {
      return loop.bench(
          messages(), cases.count(), samples, threads, common.gpusPerProcess, variables);
    }
    return new ModeBench(
        messages(),
        CaseOptions.list(mode, Mode.values(), Mode::parse),
        Bounds.within("--ops", ops, 1, MOST_OPS),
        Bounds.within("--replays", replays, 1, MOST_SAMPLES),
        Bounds.size("--bytes", bytes),
        samples);
  }

  private Messages messages() {
    if ("hypercube".equalsIgnoreCase(collectives.collective)) {
      throw RanksumException.badInput(
          NcclTestsGaps.lacking("hypercube_perf", "The nearest is all_gather_perf"));
    }
    List<String> operations = List.of(Objects.requireNonNullElse(cases.op, "sum").split(",", -1));
    Predicate<String> isMulsum = name -> name.strip().equalsIgnoreCase(TimedCall.MULSUM);
    return new Messages(
        collectives.collectives().stream().map(variables::withTraffic).toList(),
        isAll(collectives.collective),
        cases.types(List.of(ElementType.FLOAT)),
        isAll(cases.op)
            ? List.of(ReduceOp.values())
            : operations.stream()
                .filter(isMulsum.negate())
                .map(ReduceOp::parse)
                .distinct()
                .toList(),
        operations.stream().anyMatch(isMulsum) || (isAll(cases.op) && loop.table.standIn),
        "-1".equals(collectives.root) ? List.of() : collectives.roots(List.of(0)),
        !isAll(cases.type) && !isAll(cases.op),
        registrations.stream()
            .map(kind -> Registration.ofFlag(Bounds.within("-R", kind, 0, 2)))
            .distinct()
            .toList(),
        Bounds.within("-u", unalign, 0, Integer.MAX_VALUE),
        Bounds.within("-c", checks, 0, Integer.MAX_VALUE));
  }
}

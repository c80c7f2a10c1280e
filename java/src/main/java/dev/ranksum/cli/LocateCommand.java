package dev.ranksum.cli;

import static dev.ranksum.data.BadInput.require;

import dev.ranksum.collective.Backends;
import dev.ranksum.data.Durations;
import dev.ranksum.data.RanksumException;
import dev.ranksum.report.ReportFormat;
import dev.ranksum.report.history.StoredRun;
import dev.ranksum.scenario.jobs.JobLauncher;
import dev.ranksum.scenario.locate.Fleet;
import dev.ranksum.scenario.locate.Locate;
import dev.ranksum.scenario.locate.LocateOptions;
import dev.ranksum.scenario.locate.Slurm;
import dev.ranksum.scenario.locate.search.FleetSearch;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.Spec;

@Command(
    name = StoredRun.LOCATE,
    description = "Find the nodes that corrupt, hang, crash or are slow, in a few rounds of jobs.",
    footer = {
      "  ranksum -np 512 locate --device cuda --backend nccl --drain    # in a Slurm allocation",
      "  ranksum -np 8 locate --nodes 8 --device host                   # on one machine"
    })
final class LocateCommand implements Callable<Integer> {
  private static final String DEFAULT_JOB =
      "bench --sizes 1K,%s -d float,bfloat16 --placement out -n 3 --samples 8";
  private static final int SILENT_TIMEOUTS = 3;
  private static final Duration SHORTEST_SILENCE = Duration.ofMinutes(1);
  private static final int PARALLEL = 128;
  private static final int SLOWDOWN_PERCENT = 25;

  /** Nodes that are one machine disturb each other's times. */
  private static final int SHARED_SLOWDOWN_PERCENT = 100;

  private static final int DRAIN_PERCENT = 10;
  private static final double LEAST_RISK = 1e-12;
  private static final double MOST_RISK = 0.1;

  @Spec @Nullable CommandSpec spec;

  @Mixin ChildJobOptions launch = new ChildJobOptions();

  @Option(
      names = "--job",
      paramLabel = "WORDS",
      description =
          "What each job runs: bench, check or sweep, with options (default: a short bench).")
  @Nullable String job;

  @Option(
      names = "--max-slowdown",
      paramLabel = "PERCENT",
      description = "A job this much slower than its like is slow (default 25; 100 with --nodes).")
  @Nullable Integer slowdown;

  @Option(
      names = "--max-risk",
      paramLabel = "CHANCE",
      description = "The chance of naming a node by luck (default 1e-5). More takes fewer rounds.")
  double risk = FleetSearch.DEFAULT_RISK;

  @Option(
      names = "--budget",
      paramLabel = "TIME",
      description = "Start no more retests after this long (default 30m).")
  String budget = "30m";

  @Option(
      names = "--parallel",
      paramLabel = "N",
      description = "Jobs at once (default 128; with --nodes, as the cores allow).")
  @Nullable Integer parallel;

  @Option(names = "--drain", description = "Drain the confirmed nodes in Slurm.")
  boolean drain;

  @Option(
      names = "--max-drain",
      paramLabel = "PERCENT",
      description =
          "Drain none if more of the fleet is bad (default 10, or one node if that is more).")
  @Nullable Integer drainPercent;

  @Option(names = "--resume", description = "Go on with the search in --out, if it was stopped.")
  boolean resume;

  @Mixin(name = "common")
  CommonOptions common = new CommonOptions();

  @Override
  public Integer call() {
    JobLauncher launcher = launch.launcher(StoredRun.LOCATE);
    ParseResult parsed = Objects.requireNonNull(spec).commandLine().getParseResult();

    common.settings(StoredRun.LOCATE, List.of(), List.of(), List.of(), common.gpusPerProcess);
    Backends.parseList(common.backend);
    if (resume && common.out == null) {
      throw RanksumException.badInput("--resume needs --out, the directory of the stopped search");
    }
    if (!(risk >= LEAST_RISK && risk <= MOST_RISK)) {
      throw RanksumException.badInput("--max-risk must be from 1e-12 to 0.1, not " + risk);
    }
    List<String> words = new ArrayList<>(jobWords());
    words.addAll(
        ChildJobOptions.forwarded(
            parsed,
            Set.of(
                "--out",
                "--nodes",
                "--seed",
                "--expect-ranks",
                "--junit",
                "--csv",
                "--prometheus")));
    Fleet fleet = fleet();
    int percent =
        Objects.requireNonNullElse(
            slowdown, fleet.isOneMachine() ? SHARED_SLOWDOWN_PERCENT : SLOWDOWN_PERCENT);
    return Locate.run(
        new LocateOptions(
            fleet,
            launcher,
            words,
            common.backends(),
            common.seed,
            ChildJobOptions.silence(common.timeout(), SILENT_TIMEOUTS, SHORTEST_SILENCE),
            parallel(fleet),
            1 + Bounds.within("--max-slowdown", percent, 1, Integer.MAX_VALUE) / 100.0,
            risk,
            Durations.parse(budget),
            mostDrained(fleet),
            common.out,
            resume,
            List.copyOf(parsed.originalArgs()),
            ReportFormat.chosen(common.junit, common.csv),
            common.metrics));
  }

  private List<String> jobWords() {
    String typed =
        Objects.requireNonNullElse(
            job, DEFAULT_JOB.formatted(common.device.equals("host") ? "256K" : "32M"));
    String[] words = typed.strip().split("\\s+");
    JobCommand command =
        switch (words[0]) {
          case "bench" -> new BenchCommand();
          case "check" -> new CheckCommand();
          case "sweep" -> new SweepCommand();
          default ->
              throw RanksumException.badInput(
                  "--job starts with bench, check or sweep, not '" + words[0] + "'");
        };
    try {
      ParseResult parsed =
          Main.lenient(new CommandLine(command))
              .parseArgs(Arrays.copyOfRange(words, 1, words.length));
      for (String name :
          CommandSpec.forAnnotatedObject(new CommonOptions()).optionsMap().keySet()) {
        require(!parsed.hasMatchedOption(name), "give " + name + " to locate itself");
      }
      command.scenario();
    } catch (ParameterException | RanksumException e) {
      throw RanksumException.badInput("--job: " + e.getMessage());
    }
    return List.of(words);
  }

  private Fleet fleet() {
    Integer expected = common.expectedRanks;
    if (expected != null && expected != launch.ranks * common.gpusPerProcess) {
      throw RanksumException.badInput(
          "--expect-ranks is " + expected + " but -np is " + launch.ranks);
    }
    Integer nodes = common.nodes;
    if (launch.hostfile == null) {
      return nodes == null ? Fleet.allocated(launch.ranks) : Fleet.split(launch.ranks, nodes);
    }
    if (nodes != null) {
      throw RanksumException.badInput("--nodes splits one machine. Leave it or --hostfile out");
    }
    // The launcher has read the file, in any of its forms, and hands it over in one.
    BufferedReader input =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    return Fleet.listed(launch.ranks, input.lines().toList());
  }

  private int parallel(Fleet fleet) {
    if (parallel != null) {
      return Bounds.within("--parallel", parallel, 1, Short.MAX_VALUE);
    }
    if (!fleet.isOneMachine()) {
      return PARALLEL;
    }
    // Jobs on this machine's GPUs would all take the same ones.
    int cores = common.device.equals("host") ? Runtime.getRuntime().availableProcessors() : 0;
    return Math.max(1, cores / (4 * fleet.nodes().getFirst().ranks()));
  }

  private @Nullable Integer mostDrained(Fleet fleet) {
    if (!drain) {
      if (drainPercent != null) {
        throw RanksumException.badInput("--max-drain needs --drain");
      }
      return null;
    }
    if (common.nodes != null) {
      throw RanksumException.badInput("--drain needs real nodes, and those of --nodes are made up");
    }
    int size = fleet.nodes().size();
    int most =
        drainPercent == null
            ? Math.max(1, size * DRAIN_PERCENT / 100)
            : size * Bounds.within("--max-drain", drainPercent, 0, 100) / 100;
    Slurm.requireController();
    return most;
  }
}

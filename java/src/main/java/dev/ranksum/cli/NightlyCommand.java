package dev.ranksum.cli;

import dev.ranksum.call.Collective;
import dev.ranksum.call.Collectives;
import dev.ranksum.data.Durations;
import dev.ranksum.data.RanksumException;
import dev.ranksum.report.ReportFormat;
import dev.ranksum.report.compare.Thresholds;
import dev.ranksum.scenario.jobs.JobLauncher;
import dev.ranksum.scenario.nightly.Night;
import dev.ranksum.scenario.nightly.NightOptions;
import dev.ranksum.scenario.nightly.NightOptions.Jobs;
import dev.ranksum.scenario.sweep.matrix.ProfileFile;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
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
    name = "nightly",
    description = "Run doctor, sweep and bench, compare with the last good night, and report.",
    footerHeading = "%nExample:%n",
    footer = "  ranksum -np 8 nightly --device cuda --backend ll,nccl --results /data/nights")
final class NightlyCommand implements Callable<Integer> {
  /** A job that writes nothing for this many timeouts has outlived its own watchdog. */
  private static final int SILENT_TIMEOUTS = 10;

  private static final Duration SHORTEST_SILENCE = Duration.ofMinutes(5);

  /**
   * scrontab requeues one job each evening, and yesterday's passes must not stand for tonight's.
   */
  private static final Duration UNDER_A_DAY = Duration.ofHours(20);

  @Spec @Nullable CommandSpec spec;

  @Mixin ChildJobOptions launch = new ChildJobOptions();

  @Option(
      names = "--results",
      paramLabel = "DIR",
      description = "Where the nights are kept (default: results).")
  Path results = Path.of("results");

  @Option(
      names = "--profile",
      paramLabel = "NAME|FILE",
      description = "The sweep's profile (default: nightly).")
  String profile = "nightly";

  @Option(
      names = "--collective",
      paramLabel = "LIST",
      description = "Only these (default: all that each back end has).")
  @Nullable String collective;

  @Option(
      names = "--duration",
      paramLabel = "TIME",
      description = "The length of each back end's soak.")
  @Nullable String duration;

  @Option(
      names = "--bench-options",
      paramLabel = "WORDS",
      description = "For bench (default: '-b 8 -e 128M -f 4').")
  String benchOptions = "-b 8 -e 128M -f 4";

  @Option(
      names = "--thresholds",
      paramLabel = "FILE",
      description = "Limits by size, as for compare.")
  @Nullable Path thresholds;

  @Option(
      names = "--baseline",
      paramLabel = "DIR",
      description = "Compare with this, not the last good night. A night is pinned.")
  @Nullable Path baseline;

  @Option(
      names = "--keep",
      paramLabel = "N",
      description = "Prune all but the last N nights like this one (default 90; 0 keeps all).")
  int keep = 90;

  @Option(
      names = "--restarts",
      paramLabel = "N",
      description = "Restart a back end's sweep past N crashes or hangs (default 3).")
  int restarts = 3;

  @Option(
      names = "--resume",
      description = "Go on with the last night like this one, if it did not finish.")
  boolean resume;

  @Option(names = "--no-locate", description = "Do not look for bad nodes after a failure.")
  boolean noLocate;

  @Mixin(name = "common")
  CommonOptions common = new CommonOptions();

  @Override
  public Integer call() {
    return Night.run(options());
  }

  private NightOptions options() {
    JobLauncher launcher = launch.launcher("nightly");
    if (common.out != null) {
      throw RanksumException.badInput(
          "nightly makes a dated directory for each night. Say where with --results, not --out");
    }
    if (keep < 0 || restarts < 0) {
      throw RanksumException.badInput("--keep and --restarts take a number from 0 up");
    }
    ParseResult parsed = Objects.requireNonNull(spec).commandLine().getParseResult();
    List<String> commandLine = new ArrayList<>(parsed.originalArgs());
    // What every job would refuse is refused here, before a night is spent on it.
    common.settings("nightly", commandLine, List.of(), List.of(), common.gpusPerProcess);
    List<String> backends = common.backends();
    List<Collective> ofProfile = ProfileFile.read(profile).collectives();
    if (common.algorithm != null && backends.size() > 1) {
      throw RanksumException.badInput("nightly takes --algorithm with one back end only");
    }
    List<String> sweep = new ArrayList<>(List.of("--profile", profile));
    if (duration != null) {
      sweep.addAll(List.of("--duration", Durations.parse(duration).toSeconds() + "s"));
    }
    String chosen = collectives();
    // A profile that chooses collectives keeps its choice.
    if (collective != null || ofProfile.equals(List.of(Collectives.ALL_REDUCE))) {
      sweep.addAll(List.of("--collective", chosen));
    }
    List<String> typed = benchWords();
    List<String> bench = new ArrayList<>(typed);
    if (typed.stream().noneMatch(word -> word.matches("--(collective|tune)(=.*)?"))) {
      bench.addAll(List.of("--collective", chosen));
    }
    // The defaults add nothing, so that nights from before there was a choice stay in the history.
    String narrowing =
        (common.algorithm == null ? "" : " --algorithm " + common.algorithm)
            + (chosen.equals("all") ? "" : " --collective " + chosen)
            + (common.contract == null ? "" : " --contract " + common.contract);
    String series =
        "%s on %s, -np %s -g %s, nodes %s, Slurm nodes %s, hostfile %s, profile %s"
            .formatted(
                String.join(",", backends),
                common.device,
                launch.ranks,
                common.gpusPerProcess,
                Objects.toString(common.nodes, "-"),
                System.getenv().getOrDefault("SLURM_JOB_NUM_NODES", "-"),
                Objects.toString(launch.hostfile, "-"),
                profile + narrowing);
    return new NightOptions(
        results,
        commandLine,
        System.getenv(),
        series,
        new Jobs(
            launcher.words(launch.ranks, launch.hostfile),
            ChildJobOptions.forwarded(parsed, Set.of("--backend", "--out", "--prometheus")),
            backends,
            sweep,
            bench,
            profile + narrowing,
            String.join(" ", typed) + narrowing,
            restarts,
            ChildJobOptions.silence(common.timeout(), SILENT_TIMEOUTS, SHORTEST_SILENCE)),
        thresholds == null ? Thresholds.DEFAULT : Thresholds.read(thresholds),
        baseline,
        keep,
        resumeWithin(),
        ReportFormat.chosen(common.junit, common.csv),
        !noLocate
            && (launch.hostfile != null
                || !System.getenv().getOrDefault("SLURM_JOB_NUM_NODES", "1").equals("1")
                || Objects.requireNonNullElse(common.nodes, 1) > 1),
        common.metrics);
  }

  private String collectives() {
    return collective == null || CaseOptions.isAll(collective)
        ? "all"
        : CollectiveOptions.parse(collective).stream()
            .map(Collective::id)
            .collect(Collectors.joining(","));
  }

  private List<String> benchWords() {
    String[] words = benchOptions.isBlank() ? new String[0] : benchOptions.strip().split("\\s+");
    BenchCommand bench = new BenchCommand();
    try {
      Main.lenient(new CommandLine(bench)).parseArgs(words);
      bench.scenario();
    } catch (ParameterException | RanksumException e) {
      throw RanksumException.badInput("--bench-options: " + e.getMessage());
    }
    return List.of(words);
  }

  private Duration resumeWithin() {
    if (resume) {
      return ChronoUnit.FOREVER.getDuration();
    }
    boolean requeued =
        System.getenv().getOrDefault("SLURM_RESTART_COUNT", "0").matches("[1-9]\\d*");
    return requeued ? UNDER_A_DAY : Duration.ZERO;
  }
}

package dev.ranksum.scenario.locate;

import dev.ranksum.data.Durations;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Status;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Environment;
import dev.ranksum.report.Failure;
import dev.ranksum.report.LibrarySettings;
import dev.ranksum.report.NodeVerdict;
import dev.ranksum.report.OutputFiles;
import dev.ranksum.report.PrometheusText;
import dev.ranksum.report.ResultFile;
import dev.ranksum.report.ResultRecorder;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.Words;
import dev.ranksum.report.history.StoredRun;
import dev.ranksum.scenario.jobs.StopRequest;
import dev.ranksum.scenario.locate.search.FleetNode;
import dev.ranksum.scenario.locate.search.FleetSearch;
import dev.ranksum.scenario.locate.search.JobOutcome;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;

/** One search for bad nodes: runs round after round, and keeps the verdicts up to date on disk. */
public final class Locate {
  private static final long SEEDS = 1_000_000_000;
  private static final Duration BETWEEN_SAVES = Duration.ofSeconds(10);

  private final LocateOptions options;
  private final Path directory;
  private final SearchFile file;
  private final ResultRecorder recorder;
  private final SearchJobs starter;
  private final SearchProgress progress;
  private final StopRequest stop;
  private final List<JobOutcome> jobs;
  private final Set<JobOutcome> refused = new HashSet<>();
  private final long started = System.nanoTime();
  private long saved = started;

  private Locate(LocateOptions options, StopRequest stop, PrintStream out) {
    this.options = options;
    this.stop = stop;
    Path given = options.out();
    directory =
        (given == null ? OutputFiles.newDirectory(Path.of("results"), StoredRun.LOCATE) : given)
            .toAbsolutePath()
            .normalize();
    List<FleetNode> nodes = options.fleet().nodes();
    Environment.Builder environment =
        Environment.builder()
            .commandLine(options.commandLine())
            .backends(options.backends())
            .shape(nodes.stream().mapToInt(FleetNode::ranks).sum(), nodes.size())
            .hosts(
                nodes.stream()
                    .flatMap(node -> Collections.nCopies(node.ranks(), node.name()).stream())
                    .toList())
            .variables(System.getenv());
    List<String> request = request(environment.build());
    Optional<SearchFile> earlier =
        options.resume() ? SearchFile.unfinished(directory, request, nodes) : Optional.empty();
    long seed =
        earlier
            .map(SearchFile::seed)
            .or(() -> Optional.ofNullable(options.seed()))
            .orElseGet(() -> ThreadLocalRandom.current().nextLong(SEEDS));
    recorder =
        ResultRecorder.start(
            directory, StoredRun.LOCATE, environment.seed(seed).build(), options.forms());
    file =
        earlier.orElseGet(
            () -> {
              String name =
                  String.valueOf(OutputFiles.newDirectory(directory, "jobs").getFileName());
              return new SearchFile(
                  SearchFile.FORMAT, false, request, seed, name, nodes, List.of());
            });
    jobs = new ArrayList<>(file.jobs());
    starter = new SearchJobs(options, seed, directory.resolve(file.jobsDirectory()));
    progress = new SearchProgress(options.fleet(), out);
    progress.begin(seed, jobs.size());
    if (!jobs.isEmpty()) {
      recorder.caveat("resumed after " + Words.count(jobs.size(), "job"));
    }
  }

  private List<String> request(Environment environment) {
    List<String> request = new ArrayList<>(options.job());
    request.add("slow past " + options.slowLimit() + " times");
    Optional.ofNullable(options.seed()).ifPresent(seed -> request.add("--seed=" + seed));
    LibrarySettings.of(environment).forEach((name, value) -> request.add(name + "=" + value));
    return request;
  }

  /** Searches, and returns the exit code. */
  public static int run(LocateOptions options) {
    return StopRequest.onSignal(stop -> run(options, stop, System.out));
  }

  static int run(LocateOptions options, StopRequest stop, PrintStream out) {
    Locate locate = new Locate(options, stop, out);
    try {
      return locate.rounds();
    } catch (RanksumException e) {
      locate.recorder.fail(Status.ERROR, Failure.of("error", e.getMessage(), null));
      locate.recorder.finish();
      throw e;
    }
  }

  private int rounds() {
    // The last round of a stopped search is planned again, and what it lacks is run.
    int round = jobs.isEmpty() ? 1 : jobs.getLast().round();
    for (; !stop.isRequested(); round++) {
      int number = round;
      FleetSearch search = search(jobs.stream().filter(job -> job.round() < number).toList());
      List<List<Integer>> planned = new ArrayList<>(search.nextRound(timeLeft()));
      if (planned.isEmpty() && lastRound() < round) {
        if (!timeLeft() && !search.nextRound(true).isEmpty()) {
          recorder.caveat(
              "the search was cut short by --budget " + Durations.format(options.budget()));
        }
        return conclude(true);
      }
      jobs.stream()
          .filter(job -> job.round() == number)
          .forEach(job -> planned.removeIf(nodes -> !Collections.disjoint(nodes, job.nodes())));
      progress.round(round, planned, publish(false).nodes());
      new RoundRunner(starter, stop).run(round, planned, this::record);
      if (!stop.isRequested()) {
        requireAcceptedJob();
      }
    }
    return conclude(false);
  }

  /** What every job refuses, or every job of several nodes, is a bad option and no node's fault. */
  private void requireAcceptedJob() {
    boolean anyFailedAlone = jobs.stream().anyMatch(job -> job.nodes().size() == 1 && job.failed());
    List<JobOutcome> alike =
        anyFailedAlone ? jobs : jobs.stream().filter(job -> job.nodes().size() > 1).toList();
    if (!alike.isEmpty() && refused.containsAll(alike)) {
      throw RanksumException.badInput(alike.getFirst().cause().replaceFirst(".*?ranksum: ", ""));
    }
  }

  private FleetSearch search(List<JobOutcome> soFar) {
    return new FleetSearch(options.fleet().nodes(), soFar, options.slowLimit(), options.risk());
  }

  private int lastRound() {
    return jobs.isEmpty() ? 0 : jobs.getLast().round();
  }

  private boolean timeLeft() {
    return System.nanoTime() - started < options.budget().toNanos();
  }

  private void record(EndedJob job) {
    JobOutcome outcome = job.outcome();
    jobs.add(outcome);
    if (job.refused()) {
      refused.add(outcome);
    }
    progress.ended(outcome);
    RunResult result = job.result();
    if (result != null
        && !outcome.models().isEmpty()
        && recorder.snapshot().environment().device().equals(Environment.UNKNOWN)) {
      recorder.environment(
          own -> {
            own.device(result.environment().device());
            result.environment().versions().forEach(own::version);
            result.environment().libraries().forEach(own::library);
          });
    }
    if (System.nanoTime() - saved > BETWEEN_SAVES.toNanos()) {
      file.write(directory, jobs, false);
      saved = System.nanoTime();
    }
  }

  /** Writes all that is known, so that a search that is killed outright leaves that much. */
  private SearchVerdicts publish(boolean over) {
    file.write(directory, jobs, over);
    SearchVerdicts verdicts = new SearchVerdicts(starter, jobs, search(jobs));
    List<NodeVerdict> nodes = verdicts.nodes();
    recorder.detail("rounds", lastRound());
    recorder.nodeVerdicts(nodes);
    new NodeDrain(nodes, directory).writeFiles();
    PrometheusText.write(options.metrics(), Stream.of(recorder.snapshot()));
    return verdicts;
  }

  private int conclude(boolean over) {
    SearchVerdicts verdicts = publish(over);
    List<CaseResult> failures = verdicts.failures();
    failures.forEach(recorder::add);
    addPasses();
    verdicts.caveats().forEach(recorder::caveat);
    if (over && !verdicts.isComplete()) {
      recorder.fail(Status.ERROR, Failure.of("untested", "some nodes were not tested", null));
    }
    NodeDrain drain = new NodeDrain(verdicts.nodes(), directory);
    Integer most = options.mostDrained();
    List<String> drained = List.of();
    if (most != null && over) {
      drained = drain.drain(most, Slurm::run, recorder::warn);
      recorder.detail("drained", drained);
    }
    RunResult result = over ? recorder.finish() : recorder.suspend();
    PrometheusText.write(options.metrics(), Stream.of(recorder.snapshot()));
    progress.end(
        result,
        failures,
        drained.isEmpty() ? drain.lines() : List.of(),
        drained,
        directory.resolve(ResultFile.NAME));
    return result.outcome().exitCode();
  }

  /** Every job that passed has run each back end. */
  private void addPasses() {
    List<JobOutcome> passed = jobs.stream().filter(job -> !job.failed()).toList();
    long calls = passed.stream().mapToLong(JobOutcome::checkedCalls).sum();
    for (String backend : passed.isEmpty() ? List.<String>of() : options.backends()) {
      recorder.add(
          CaseResult.of(backend)
              .name("jobs that passed")
              .note(passed.size() + " of " + Words.count(jobs.size(), "job"))
              .checked(backend.equals(options.backends().getFirst()) ? calls : 0, 0)
              .status(Status.PASS)
              .build());
    }
  }
}

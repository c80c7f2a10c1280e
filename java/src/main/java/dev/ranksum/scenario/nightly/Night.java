package dev.ranksum.scenario.nightly;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Status;
import dev.ranksum.data.SystemFiles;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Environment;
import dev.ranksum.report.Failure;
import dev.ranksum.report.LibrarySettings;
import dev.ranksum.report.OutputFiles;
import dev.ranksum.report.PrometheusText;
import dev.ranksum.report.ReportFormat;
import dev.ranksum.report.ResultFile;
import dev.ranksum.report.ResultRecorder;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.Words;
import dev.ranksum.report.history.Archive;
import dev.ranksum.report.history.NightSetup;
import dev.ranksum.report.history.StoredRun;
import dev.ranksum.report.history.Summary;
import dev.ranksum.report.html.ReportPage;
import dev.ranksum.scenario.jobs.StopRequest;
import dev.ranksum.scenario.nightly.StepRunner.Ending;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * One night. Its own result.json has a case for each job and each regression, and stays incomplete
 * until the last job has ended.
 */
public final class Night {
  private static final int MOST_REWRITES = 5;

  private final NightOptions options;
  private final Path directory;
  private final Regressions regressions;
  private final StopRequest stop;
  private final PrintStream out;
  private final StepRunner runner;
  private final ResultRecorder recorder;
  private final List<RunResult> benches = new ArrayList<>();
  private final Map<String, String> builds = new HashMap<>();
  private boolean refused;

  private Night(
      NightOptions options,
      Path directory,
      Baselines baselines,
      StopRequest stop,
      PrintStream out) {
    this.options = options;
    this.directory = directory;

    this.stop = stop;
    this.out = out;
    runner = new StepRunner(options.jobs(), options.forms(), stop);
    // The night's page takes in its jobs and its history, so it is written here.
    Set<ReportFormat> forms =
        options.forms().stream()
            .filter(form -> form != ReportFormat.HTML)
            .collect(Collectors.toSet());
    recorder =
        ResultRecorder.resume(
            directory, StoredRun.NIGHTLY, options.series(), environment(options), forms);
    if (recorder.snapshot().environment().ranks() == 0) {
      details(options).forEach(recorder::detail);
    }
    regressions = new Regressions(options, baselines, runner, recorder);
  }

  private static Environment environment(NightOptions options) {
    return Environment.builder()
        .commandLine(options.commandLine())
        .backends(options.jobs().backends())
        .variables(options.variables())
        .build();
  }

  private static Map<String, Object> details(NightOptions options) {
    List<String> common = options.jobs().common();
    int tuning = common.indexOf("--tuning");
    return Map.of(
        Summary.SERIES,
        options.series(),
        NightSetup.LAUNCHED_ON,
        SystemFiles.hostName(),
        NightSetup.TIMING,
        options.jobs().benchCases() + (tuning < 0 ? "" : " --tuning " + common.get(tuning + 1)));
  }

  /** Runs a night, and returns its exit code. */
  public static int run(NightOptions options) {
    return StopRequest.onSignal(stop -> run(options, stop, System.out));
  }

  static int run(NightOptions options, StopRequest stop, PrintStream out) {
    Baselines baselines = new Baselines(options.root(), options.baseline());
    OutputFiles.createDirectories(options.root());
    boolean resume = options.resumeWithin().isPositive();
    Optional<Path> unfinished = resume ? unfinished(options) : Optional.empty();
    Path directory =
        unfinished
            .orElseGet(() -> OutputFiles.newDirectory(options.root(), StoredRun.NIGHTLY))
            .toAbsolutePath()
            .normalize();
    Night night = new Night(options, directory, baselines, stop, out);
    out.println(
        (unfinished.isPresent()
                ? "Resuming "
                : resume ? "No night to resume; starting " : "Starting ")
            + directory);
    return night.steps();
  }

  private static Optional<Path> unfinished(NightOptions options) {
    NightSetup setup = NightSetup.of(environment(options), details(options));
    return Archive.nights(options.root()).historyOf(setup).stream()
        .filter(night -> night.summary().series().equals(options.series()))
        .findFirst()
        .filter(night -> !night.summary().finished())
        .filter(
            night ->
                Duration.between(night.summary().started(), Instant.now())
                        .compareTo(options.resumeWithin())
                    < 0)
        .map(StoredRun::directory);
  }

  private int steps() {
    for (NightStep step : NightStep.of(options.jobs())) {
      Optional<Status> stopped = take(step);
      if (stopped.isPresent()) {
        return suspend(stopped.get());
      }
    }
    Optional<NightStep> search =
        options.locate() && !refused
            ? NodeSearchStep.after(recorder.snapshot(), directory, options.jobs())
            : Optional.empty();
    return search.flatMap(this::take).map(this::suspend).orElseGet(this::finish);
  }

  /** Runs a step that is not yet on record. If it is stopped, gives what it had found. */
  private Optional<Status> take(NightStep step) {
    Path own = directory.resolve(step.directoryName());
    String key = step.toCase().build().key();
    if (recorder.snapshot().cases().stream().anyMatch(each -> each.key().equals(key))) {
      remember(step, ResultFile.read(own));
      return Optional.empty();
    }
    // Before each job, so that a night that is killed outright leaves no earlier night's pass.
    publish();
    if (stop.isRequested()) {
      return Optional.of(Status.PASS);
    }
    Ending ending = runner.run(step, own);
    if (ending.refused() && step.command().equals(StoredRun.LOCATE)) {
      // Nobody asked for this job, so it must not change the night's outcome.
      OutputFiles.delete(own.resolve(ResultFile.NAME));
      recorder.warn("locate could not search these nodes: see " + own.resolve(StoredRun.LOG));
      return Optional.empty();
    }
    announce(step, ending.result());
    learnShape(ending.result().environment());
    // A job that starts afresh would lose the wrong result that it has found.
    if (!ending.stopped() || (!step.resumes() && ending.result().outcome() == Status.WRONG)) {
      record(step, ending);
    }
    return ending.stopped() ? Optional.of(ending.result().outcome()) : Optional.empty();
  }

  /** cron mails this output, so it gives the cause as well as the verdict. */
  private void announce(NightStep step, RunResult result) {
    out.println(step + ": " + result.verdict());
    result.casesAndFaults().stream()
        .filter(
            each ->
                each.failed()
                    && each.status() == result.outcome()
                    && each.status() != Status.INCOMPLETE)
        .flatMap(each -> each.explanation().lines())
        .findFirst()
        .ifPresent(cause -> out.println("  " + Words.printable(cause)));
  }

  private void learnShape(Environment job) {
    if (recorder.snapshot().environment().ranks() == 0
        && !job.device().equals(Environment.UNKNOWN)) {
      recorder.environment(
          night ->
              night
                  .device(job.device())
                  .shape(job.ranks(), job.nodes())
                  .hosts(job.hosts())
                  .gpus(job.gpus())
                  .sharedGpus(job.sharedGpus(), job.mps()));
      recorder.detail(NightSetup.JOB_SETTINGS, LibrarySettings.of(job));
    }
  }

  private void record(NightStep step, Ending ending) {
    RunResult result = ending.result();
    Summary.store(directory.resolve(step.directoryName()), result);
    refused |= ending.refused();
    remember(step, result);
    CaseResult.Builder own = step.toCase().status(result.outcome());
    String note = result.verdict();
    if (!ending.whole() && (ending.launches() > 1 || result.outcome() == Status.PASS)) {
      String text =
          "the "
              + step.command()
              + " was given up after "
              + Words.count(ending.launches(), "job")
              + ", so its remaining cases did not run";
      own.failure(Status.ERROR, Failure.of("given-up", text, runner.reproducer(step)));
    } else if (step.backend() != null && result.outcome() == Status.PASS) {
      String compared = regressions.record(step, result, directory.resolve(step.directoryName()));
      out.println("  " + compared);
      note += "; " + compared;
    }
    recorder.add(own.note(note).build());
  }

  private void remember(NightStep step, RunResult result) {
    if (step.command().equals("bench")) {
      benches.add(result);
    }
    String backend = step.backend();
    String build = backend == null ? null : result.environment().librarySha256(backend);
    if (build != null && !builds.computeIfAbsent(backend, _ -> build).equals(build)) {
      recorder.warn(
          "the library of "
              + backend
              + " changed during the night: bench timed a build that the sweep did not check");
    }
  }

  private int suspend(Status found) {
    Status outcome = recorder.suspend().outcome().worst(found);
    publish();
    out.println(
        outcome.name()
            + ": the night was stopped before its end. Run it again with --resume to go on");
    return outcome.exitCode();
  }

  private int finish() {
    options.thresholds().idleLimits(benches).forEach(recorder::warn);
    regressions.requireNamedBaselineUsed();
    RunResult night = recorder.finish();
    NightSetup setup = NightSetup.of(night.environment(), night.details());
    List<String> unpruned =
        Pruner.prune(options.root(), options.series(), setup, options.keep(), directory);
    publish();
    unpruned.forEach(warning -> out.println("warning: " + warning));
    out.println(
        night.status().name()
            + ": see "
            + ReportFormat.HTML.in(directory)
            + (night.caveats().isEmpty() ? "" : " (" + String.join("; ", night.caveats()) + ")"));
    return refused && night.status() == Status.ERROR
        ? RanksumException.Kind.BAD_INPUT.exitCode()
        : night.status().exitCode();
  }

  /** Writes the night's page, and the one that always shows the latest night. */
  private void publish() {
    Archive nights = Archive.nights(options.root());
    nights.runs().stream()
        .filter(night -> night.directory().equals(directory))
        .forEach(night -> publish(nights, night));
    // Another night may change between the reading and the writing, and must not be hidden.
    Archive shown = nights;
    for (int attempt = 0; attempt < MOST_REWRITES; attempt++) {
      ReportPage.write(shown, ReportFormat.HTML.in(options.root()));
      List<Status> written = outcomes(shown);
      shown = Archive.nights(options.root());
      if (outcomes(shown).equals(written)) {
        return;
      }
    }
  }

  private void publish(Archive nights, StoredRun night) {
    ReportPage.write(nights, night, ReportFormat.HTML.in(directory));
    PrometheusText.write(
        options.metrics(), night.withSteps().stream().flatMap(run -> nights.load(run).stream()));
  }

  private static List<Status> outcomes(Archive nights) {
    return nights.runs().stream().map(StoredRun::outcome).toList();
  }
}

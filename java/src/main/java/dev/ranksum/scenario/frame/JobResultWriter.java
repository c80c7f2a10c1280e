package dev.ranksum.scenario.frame;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Status;
import dev.ranksum.job.Ending;
import dev.ranksum.job.EndingRecorder;
import dev.ranksum.job.Exit;
import dev.ranksum.report.Environment;
import dev.ranksum.report.Failure;
import dev.ranksum.report.OutputFiles;
import dev.ranksum.report.PrometheusText;
import dev.ranksum.report.ReportFormat;
import dev.ranksum.report.ResultFile;
import dev.ranksum.report.ResultRecorder;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.Secrets;
import dev.ranksum.scenario.Settings;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Keeps the results however the job ends: in rank 0's process, or in the one that outlives it. */
final class JobResultWriter implements EndingRecorder {
  private static final long SEEDS = 1_000_000_000;

  /** Options that a resumed run may change, or that the recorder holds against the job itself. */
  private static final Pattern NOT_A_SELECTION =
      Pattern.compile(
          "--(resume|out|junit|csv|prometheus|timeout|fail-fast|duration|calls|seed|device|backend|nodes|ngpus"
              + "|share-gpus|expect-ranks|bootstrap-interface)( .*)?",
          Pattern.DOTALL);

  /** What tells this run's result.json from any other. */
  record Run(String directory, long seed, @Nullable String started) {}

  /** Rank 0's recorder. */
  record Opened(ResultRecorder recorder, Run run) {}

  private final Settings settings;
  private final @Nullable CompletableFuture<Opened> opening;
  private volatile @Nullable Run run;
  private volatile @Nullable String reproducer;

  /** In rank 0's process, writes result.json at once. A failure waits until the job can tell it. */
  JobResultWriter(Settings settings, boolean first, boolean resumes) {
    this.settings = settings;
    opening = first ? CompletableFuture.supplyAsync(() -> open(resumes), Runnable::run) : null;
  }

  private Opened open(boolean resumes) {
    Path out = settings.out();
    Path directory =
        out == null
            ? OutputFiles.newDirectory(
                Path.of(System.getenv().getOrDefault("RANKSUM_RESULTS_IN", "results")),
                settings.command())
            : out;
    Environment.Builder known =
        Environment.builder()
            .commandLine(settings.commandLine())
            .backends(settings.backends())
            .variables(System.getenv());
    if (settings.seed() != null) {
      known.seed(settings.seed());
    }
    String selection =
        settings.job().options().stream()
            .filter(NOT_A_SELECTION.asMatchPredicate().negate())
            .map(Secrets::masked)
            .collect(Collectors.joining(" "));
    ResultRecorder recorder =
        resumes
            ? ResultRecorder.resume(
                directory, settings.command(), selection, known.build(), forms())
            : ResultRecorder.start(directory, settings.command(), known.build(), forms());
    if (!resumes && settings.command().equals("sweep")) {
      recorder.selection(selection);
    }
    RunResult soFar = recorder.snapshot();
    long seed =
        Objects.requireNonNullElse(
            soFar.environment().seed(), ThreadLocalRandom.current().nextLong(SEEDS));
    recorder.environment(environment -> environment.seed(seed));
    PrometheusText.write(settings.metrics(), Stream.of(soFar));
    return new Opened(
        recorder, new Run(directory.toAbsolutePath().toString(), seed, soFar.started()));
  }

  private Set<ReportFormat> forms() {
    return ReportFormat.chosen(settings.junit(), settings.csv());
  }

  /** For rank 0. Throws if result.json cannot be written. */
  Opened opened() {
    if (opening == null) {
      throw RanksumException.unfit(
          "MPI's rank 0 is not the launcher's",
          "Use the mpirun of the Open MPI that ranksum loads");
    }
    return opening.join();
  }

  void learn(Run agreed, String command) {
    run = agreed;
    reproducer = command;
  }

  @Override
  public Status soFar() {
    boolean ready = opening != null && opening.state() == CompletableFuture.State.SUCCESS;
    return ready && opened().recorder().sawWrong() ? Status.WRONG : Status.PASS;
  }

  @Override
  public void record(Ending ending) {
    try {
      Opened own = opening == null ? null : opening.exceptionally(_ -> null).join();
      if (own != null && own.recorder().snapshot().finished() == null) {
        settle(own.recorder(), ending);
        announce(own.recorder().snapshot(), own.run());
      } else if (run != null) {
        amend(run, ending);
      }
    } catch (RanksumException e) {
      Exit.print("the results could not be kept: " + e.getMessage());
    }
  }

  /** Rank 0 is gone or had finished, so its file is taken up again, if this host can see it. */
  private void amend(Run known, Ending ending) {
    Path directory = Path.of(known.directory());
    if (!Files.exists(directory.resolve(ResultFile.NAME))) {
      return;
    }
    RunResult found = ResultFile.read(directory);
    if (Objects.equals(found.started(), known.started())) {
      ResultRecorder recorder = ResultRecorder.reopen(directory, forms());
      settle(recorder, ending);
      announce(recorder.snapshot(), known);
    }
  }

  private void settle(ResultRecorder recorder, Ending ending) {
    boolean wrongEarlier =
        ending.exitCode() == Status.WRONG.exitCode() && ending.status() != Status.WRONG;
    if (wrongEarlier && !recorder.sawWrong()) {
      recorder.fail(
          Status.WRONG,
          Failure.of("lost", "rank 0 found a wrong result, then was lost", reproducer));
    }
    if (ending.status() == Status.INCOMPLETE) {
      recorder.suspend();
      return;
    }
    Integer culprit = ending.culprit() < 0 ? null : ending.culprit();
    recorder.fail(
        ending.status(),
        new Failure(ending.status().label(), culprit, ending.message(), reproducer));
    recorder.finish();
  }

  /** The last lines of every job. They start with # so that bench's table stays nccl-tests'. */
  void announce(RunResult result, Run run) {
    PrometheusText.write(settings.metrics(), Stream.of(result));
    System.out.print(
        "# results: %s\n# %s\n"
            .formatted(Path.of(run.directory(), ResultFile.NAME), result.verdict()));
    System.out.flush();
  }
}

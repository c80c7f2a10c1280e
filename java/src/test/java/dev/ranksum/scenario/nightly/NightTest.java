package dev.ranksum.scenario.nightly;

import static dev.ranksum.report.Samples.sum;
import static dev.ranksum.report.Samples.timed;
import static dev.ranksum.scenario.nightly.ScriptedJobs.FINISH;
import static dev.ranksum.scenario.nightly.ScriptedJobs.run;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ranksum.data.Status;
import dev.ranksum.harness.Scratch;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Environment;
import dev.ranksum.report.Failure;
import dev.ranksum.report.ReportFormat;
import dev.ranksum.report.ResultFile;
import dev.ranksum.report.ResultRecorder;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.Samples;
import dev.ranksum.report.compare.Thresholds;
import dev.ranksum.report.history.Archive;
import dev.ranksum.report.history.StoredRun;
import dev.ranksum.scenario.jobs.StopRequest;
import dev.ranksum.scenario.nightly.NightOptions.Jobs;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(300)
class NightTest {
  private final ScriptedJobs jobs = new ScriptedJobs();
  private final Path root = Scratch.directory();
  private final ByteArrayOutputStream output = new ByteArrayOutputStream();
  private StopRequest stop = new StopRequest();
  private String series = "usual";
  private Duration silence = Duration.ZERO;
  private Path baseline;
  private int keep;
  private boolean locate;
  private Path metrics;
  private Map<String, String> variables = Map.of();

  private Duration resume = Duration.ZERO;

  private int night() {
    Jobs all =
        new Jobs(
            jobs.launcher(), List.of(), List.of("ll"), List.of(), List.of(), "", "", 1, silence);
    return Night.run(
        new NightOptions(
            root,
            List.of(),
            variables,
            series,
            all,
            Thresholds.DEFAULT,
            baseline,
            keep,
            resume,
            Set.of(),
            locate,
            metrics),
        stop,
        new PrintStream(output, false, UTF_8));
  }

  private int nightOf(double micros) {
    jobs.nextBench(micros);
    return night();
  }

  private List<Path> nights() {
    return Archive.nights(root).runs().stream().map(StoredRun::directory).toList();
  }

  private String page() {
    return Samples.text(ReportFormat.HTML.in(root));
  }

  /** What a sweep leaves when it dies in the case of this size. */
  private static RunResult dying(long bytes, CaseResult... before) {
    ResultRecorder recorder = ResultRecorder.inMemory("sweep", Samples.twoRanks("ll").build());
    List.of(before).forEach(recorder::add);
    recorder.begin(sum("ll", bytes).build());
    return recorder.snapshot();
  }

  @Test
  void aSlowNightIsNoBaselineForTheNext() {
    assertThat(List.of(nightOf(10), nightOf(20), nightOf(20))).containsExactly(0, 5, 5);
    assertThat(page())
        .contains(
            "S</span>bench ll",
            "<td class=\"cell slow\"",
            "1 slow",
            "20 us, was 10 us",
            "(2 runs); last passed",
            "compare " + nights().getFirst());
  }

  @Test
  void aJobThatCannotStartSaysWhyAndSinceWhen() {
    Failure cause = Failure.of("error", "no CUDA driver", null);
    CaseResult failed = CaseResult.named("the run").failure(Status.ERROR, cause).build();
    nightOf(10);
    Environment shapeless = Environment.builder().backends(List.of("ll")).build();
    jobs.next(Samples.run("bench", Instant.now().toString(), shapeless, List.of(failed)), "exit 3");

    assertThat(night()).isEqualTo(3);
    assertThat(page()).contains("New; last passed", "result.json and log.txt");
    assertThat(output.toString(UTF_8)).contains("\n  no CUDA driver\n");
  }

  @Test
  void aRunOfAnotherShapeIsNoBaseline() {
    jobs.next(
        Samples.run(
            "bench",
            "2026-03-01T22:00:00Z",
            Samples.twoRanks("ll").shape(4, 1).build(),
            List.of(timed("ll", 8, 1))),
        FINISH + 0);

    assertThat(List.of(night(), nightOf(10))).containsExactly(0, 0);
  }

  @Test
  void aPinnedNightStaysTheBaselineAndIsNeverPruned() {
    keep = 1;
    nightOf(10);
    Path pinned = nights().getFirst();
    baseline = pinned;
    assertThat(nightOf(10.9)).isZero();

    baseline = null;
    assertThat(nightOf(11.8)).isEqualTo(5);
    assertThat(nights()).startsWith(pinned);
  }

  @Test
  void pinningASlowNightAcceptsIt() throws IOException {
    nightOf(10);
    nightOf(20);
    Files.createFile(nights().getLast().resolve("pinned"));

    assertThat(nightOf(20)).isZero();
  }

  @Test
  void prunesOnlyItsOwnOldNightsAndKeepsTheLastGoodOne() {
    keep = 1;
    Path byHand =
        Samples.save(run("bench", timed("ll", 8, 1)), root.resolve("2020-01-01T000000Z-bench"));
    series = "another";
    nightOf(10);
    series = "usual";
    nightOf(10);
    Path another = nights().getFirst();
    nightOf(10);
    Path lastGood = nights().getLast();
    nightOf(20);
    nightOf(20);

    assertThat(nights()).hasSize(3).startsWith(another, lastGood);
    assertThat(byHand.resolve(ResultFile.NAME)).exists();
  }

  @Test
  void exitsWithTheWorstOutcomeAndRunsEveryJob() {
    jobs.next(run("doctor", sum("ll", 8).status(Status.HANG).build()), "exit 4");
    jobs.next(run("sweep", Samples.wrong("ll", 8)), FINISH + 1);

    assertThat(night()).isEqualTo(1);
    assertThat(jobs.launches()).containsExactly("doctor", "sweep", "bench");
    assertThat(page()).contains("<h1>Wrong results: ll</h1>");
  }

  @Test
  void goesOnPastCrashesABoundedNumberOfTimes() {
    jobs.next(dying(16), "exit 139");
    jobs.next(
        dying(32, sum("ll", 16).status(Status.ERROR).build()), "echo Segmentation fault; exit 139");

    assertThat(night()).isEqualTo(3);
    assertThat(jobs.launches()).containsExactly("doctor", "sweep", "sweep", "bench");
    assertThat(page()).contains("float sum, 32 B", "Segmentation fault", "given up after 2 jobs");
  }

  @Test
  void aJobThatFallsSilentIsEndedAsAHang() {
    silence = Duration.ofSeconds(2);
    jobs.next(run("bench", timed("ll", 8, 1)), "exec sleep 600");

    assertThat(night()).isEqualTo(4);
    assertThat(page()).contains("wrote nothing for");
  }

  @Test
  void aPassCountsOnlyIfTheJobEndedWellAndGotToItsLastCase() {
    jobs.next(run("sweep", timed("ll", 8, 1)), "exit 0");
    jobs.next(run("sweep", timed("ll", 8, 1)), "exit 0");
    jobs.next(run("bench", timed("ll", 8, 1)), "exit 1");

    assertThat(night()).isEqualTo(3);
    assertThat(page()).contains("remaining cases did not run", "ended with exit code 1");
  }

  @Test
  void anUnfinishedNightThatIsTooOldIsNotResumed() {
    stop.request();
    assertThat(night()).isEqualTo(3);

    resume = Duration.ofNanos(1);
    assertThat(night()).isEqualTo(3);

    assertThat(nights()).hasSize(2);
  }

  @Test
  void aStoppedNightIsNoPassAndResumesWhereItWas() throws InterruptedException {
    resume = Duration.ofHours(1);
    nightOf(10);
    jobs.next(run("bench", timed("ll", 8, 10)), "touch waiting; exec sleep 600");
    CompletableFuture<Integer> running =
        CompletableFuture.supplyAsync(this::night, Thread.ofPlatform()::start);
    while (!jobs.touched("waiting")) {
      Thread.sleep(20);
    }
    assertThat(page()).contains("<h1>Did not finish</h1>");
    assertThatThrownBy(this::night).hasMessageContaining("is still running");

    stop.request();
    assertThat(running.join()).isEqualTo(3);
    assertThat(page()).contains("<h1>Did not finish</h1>");

    stop = new StopRequest();
    assertThat(night()).isZero();
    assertThat(nights()).hasSize(2);
    assertThat(jobs.launches().stream().skip(3))
        .containsExactly("doctor", "sweep", "bench", "bench");
    assertThat(page()).contains("<h1>Passed</h1>", "resumed after 2 passed cases");
  }

  /** A night whose jobs all run in this environment. */
  private int nightIn(Environment.Builder where, double micros) {
    for (String command : List.of("doctor", "bench")) {
      jobs.next(
          Samples.run(command, "" + Instant.now(), where.build(), List.of(timed("ll", 8, micros))),
          FINISH + 0);
    }
    output.reset();
    return night();
  }

  private static Environment.Builder on(String... hosts) {
    return Samples.twoRanks("ll").shape(2 * hosts.length, hosts.length).hosts(List.of(hosts));
  }

  private String verdict() {
    return output.toString(UTF_8).lines().toList().getLast();
  }

  @Test
  void nightsOfOtherPartitionsOrSettingsShareNoBaselineAndHideAndPruneNothing() {
    keep = 1;
    variables = Map.of("SLURM_JOB_PARTITION", "a", "SLURM_JOB_ID", "1");
    nightIn(on("a1"), 10);
    assertThat(verdict()).startsWith("PASS").contains("speed was not judged");
    assertThat(page()).contains("<h1>Passed, but speed was not judged</h1>");
    variables = Map.of("SLURM_JOB_PARTITION", "a", "SLURM_JOB_ID", "2");
    assertThat(nightIn(on("a2"), 20)).isEqualTo(5);

    assertThat(nightIn(on("a3"), 10)).isZero();
    assertThat(verdict()).endsWith("report.html");
    assertThat(nightIn(on("a2").variables(Map.of("NCCL_ALGO", "Tree")), 20)).isZero();
    variables = Map.of("SLURM_JOB_PARTITION", "b");
    assertThat(nightIn(on("a2"), 20)).isZero();

    assertThat(page()).contains("data-status=\"slow\"", "slow (partition a, a2)");
  }

  @Test
  void aNodeFewerIsJudgedAgainstTheLargerJobUnlessOneIsLeft() {
    nightIn(on("a", "b", "c"), 10);

    assertThat(nightIn(on("a", "b"), 20)).isEqualTo(5);
    assertThat(nightIn(on("a", "b"), 10)).isZero();
    assertThat(verdict()).contains("judged against a larger job: cuda, 6 ranks on 3 nodes");
    assertThat(nightIn(on("a"), 10)).isZero();
    assertThat(verdict()).contains("speed was not judged");
  }

  @Test
  void aNamedBaselineWithNoUsableCaseIsNoPass() {
    for (CaseResult useless : List.of(timed("ll", 8, 0), Samples.wrong("ll", 8))) {
      baseline = Samples.save(run("bench", useless), Scratch.directory());
      assertThatThrownBy(this::night).hasMessageContaining("has no usable case");
    }
    assertThat(nights()).isEmpty();

    baseline = Samples.save(run("nightly", timed("ll", 8, 1)), Scratch.directory());
    Samples.save(run("sweep", timed("ll", 8, 10)), baseline.resolve("sweep-ll"));
    Samples.save(run("bench", Samples.wrong("ll", 8)), baseline.resolve("bench-ll"));
    assertThat(night()).isEqualTo(3);
    assertThat(page()).contains("--baseline has no usable case for bench ll");
  }

  @Test
  void aWrongResultOutlivesANightThatWasKilledBeforeItCouldRecordIt() {
    resume = Duration.ofHours(1);
    stop.request();
    night();
    Samples.save(run("bench", Samples.wrong("ll", 8)), nights().getFirst().resolve("bench-ll"));
    stop = new StopRequest();

    assertThat(night()).isEqualTo(1);
  }

  @Test
  void theNightsOfTheFirstReleaseStayTheHistoryAndTheirPinTheBaseline() {
    Path old = Samples.copy(Samples.stored("results/release-0.1.0/nights"));
    List<StoredRun> before = Archive.nights(old).runs();
    before.getFirst().steps().stream()
        .map(step -> ResultFile.read(step.file()))
        .map(job -> Samples.run(job.command(), "" + Instant.now(), job.environment(), job.cases()))
        .forEach(job -> jobs.next(job, FINISH + 0));
    Jobs all =
        new Jobs(
            jobs.launcher(),
            List.of(),
            List.of("ll"),
            List.of(),
            List.of(),
            "short.toml",
            "-b 8 -e 32 -f 4 -n 2",
            1,
            silence);
    NightOptions options =
        new NightOptions(
            old,
            List.of(),
            Map.of("OMPI_MCA_pml", "ob1"),
            before.getFirst().summary().series(),
            all,
            Thresholds.DEFAULT,
            null,
            1,
            resume,
            Set.of(),
            locate,
            metrics);

    assertThat(Night.run(options, stop, new PrintStream(output, false, UTF_8))).isZero();

    assertThat(output.toString(UTF_8))
        .contains(
            "against " + before.getFirst().directory().resolve("bench-ll") + ": PASS: 4 same");
    assertThat(Archive.nights(old).runs()).hasSize(2).startsWith(before.getFirst());
    assertThat(ReportFormat.HTML.in(old))
        .content()
        .contains("<h1>Passed</h1>", "Trend over nights");
  }
}

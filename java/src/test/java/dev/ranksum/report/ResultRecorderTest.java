package dev.ranksum.report;

import static dev.ranksum.report.Samples.sum;
import static dev.ranksum.report.Samples.timed;
import static dev.ranksum.report.Samples.twoRanks;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ranksum.data.Status;
import dev.ranksum.harness.Scratch;
import dev.ranksum.report.history.Archive;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

class ResultRecorderTest {
  private final Path directory = Scratch.directory();
  private final Environment environment = twoRanks("ll").seed(7).build();
  private final ResultRecorder recorder =
      ResultRecorder.start(directory, "sweep", environment, ReportFormat.chosen(true, true));

  /** What would be left if the recorder's process were killed now. */
  private Path killed() {
    return Samples.copy(directory);
  }

  @Test
  void isIncompleteOnDiskUntilItFinishes() {
    recorder.add(timed("ll", 8, 1));
    assertThat(ResultFile.read(directory).status()).isEqualTo(Status.INCOMPLETE);

    recorder.finish();
    assertThat(ResultFile.read(directory).status()).isEqualTo(Status.PASS);
    assertThat(directory.toFile().list())
        .containsExactlyInAnyOrder(
            "result.json", "report.html", "junit.xml", "result.csv", ".lock");
  }

  @Test
  void aWrongResultCountsWhileItIsStillBeingLookedInto() {
    recorder.begin(sum("ll", 16).build());
    assertThat(recorder.sawWrong()).isFalse();
    recorder.begin(sum("ll", 16).status(Status.WRONG).build());
    assertThat(recorder.sawWrong()).isTrue();
  }

  @Test
  void aKilledRunKeepsItsCasesAndResumesPastTheOneThatKilledIt() throws IOException {
    recorder.add(timed("ll", 8, 1));
    recorder.begin(sum("ll", 16).build());
    Files.writeString(
        directory.resolve(Journal.FILE), "{\"index\":1,\"en", StandardOpenOption.APPEND);

    RunResult resumed =
        ResultRecorder.resume(killed(), "sweep", "", environment, Set.of()).finish();

    assertThat(resumed.cases()).extracting(CaseResult::bytes).containsExactly(8L, 16L);
    assertThat(resumed.cases().getLast().failures().getFirst().kind()).isEqualTo("crash");
    assertThat(resumed.status()).isEqualTo(Status.ERROR);
  }

  @Test
  void aStoppedRunBlamesNoCaseAndIsNoPassInAnyForm() {
    recorder.add(timed("ll", 8, 1));
    recorder.begin(sum("ll", 16).build());

    assertThat(recorder.suspend().running()).isNull();
    assertThat(ReportFormat.JUNIT.in(directory))
        .content()
        .contains("errors=\"1\"", "did not finish");
    assertThat(ReportFormat.CSV.in(directory)).content().contains("incomplete");
    assertThat(ReportFormat.HTML.in(directory)).content().contains("<h1>Did not finish</h1>");
  }

  @Test
  void refusesToResumeAnotherShapeOrSeed() {
    assertThatThrownBy(
            () ->
                ResultRecorder.resume(
                    killed(), "sweep", "", twoRanks("ll").shape(4, 1).build(), Set.of()))
        .hasMessageContaining("2/1, not 4/1");
    assertThatThrownBy(
            () ->
                ResultRecorder.resume(
                    killed(), "sweep", "", twoRanks("ll").seed(8).build(), Set.of()))
        .hasMessageContaining("seed 7, not 8");
  }

  @Test
  void refusesToResumeWithAnotherBuildOfTheLibrary() {
    recorder.environment(known -> known.library("ll", Map.of("sha256", "old")));
    recorder.add(timed("ll", 8, 1));
    ResultRecorder resumed = ResultRecorder.resume(killed(), "sweep", "", environment, Set.of());

    assertThatThrownBy(
            () -> resumed.environment(known -> known.library("ll", Map.of("sha256", "new"))))
        .hasMessageContaining("old, not new");
  }

  @Test
  void aBackEndThatRanNoCaseIsAnError() {
    recorder.environment(known -> known.backends(List.of("ll", "nccl")));
    recorder.add(timed("ll", 8, 1));
    recorder.add(sum("nccl", 8).unsupported("no such type", false).build());

    RunResult run = recorder.finish();

    assertThat(run.status()).isEqualTo(Status.ERROR);
    assertThat(run.cases().getLast().explanation())
        .isEqualTo("back end nccl ran no case: no such type");
  }

  @Test
  void aCaseThatWasNeverJudgedIsAnError() {
    recorder.add(timed("ll", 8, 1));
    recorder.begin(sum("ll", 16).build());

    assertThat(recorder.finish().status()).isEqualTo(Status.ERROR);
  }

  @Test
  void aBadLinkFailsTheRun() {
    recorder.add(timed("ll", 8, 1));
    recorder.links(List.of(new Link(0, 1, Status.HANG, null, null, "no answer")));

    assertThat(recorder.finish().status()).isEqualTo(Status.HANG);
    assertThat(ReportFormat.JUNIT.in(directory))
        .content()
        .contains("link from rank 0 to rank 1", "no answer");
  }

  @Test
  void runsOfOneSecondGetDirectoriesOfTheirOwn() {
    List<Path> made =
        List.of(1, 2, 3).stream().map(_ -> OutputFiles.newDirectory(directory, "check")).toList();

    assertThat(made).doesNotHaveDuplicates().allMatch(Files::isDirectory);
  }

  @Test
  void aWrongResultThatWasBeingLookedIntoOutlivesAStopOrAKill() {
    recorder.add(timed("ll", 8, 1));
    recorder.begin(Samples.wrong("ll", 16));
    assertThat(ResultFile.read(killed()).outcome()).isEqualTo(Status.WRONG);

    recorder.suspend();

    assertThat(
            ResultRecorder.resume(directory, "sweep", "", environment, Set.of()).finish().status())
        .isEqualTo(Status.WRONG);
  }

  @Test
  void aFinishedRunIsNotResumedButKept() {
    recorder.add(timed("ll", 8, 1));
    RunResult first = recorder.finish();

    RunResult second =
        ResultRecorder.resume(directory, "sweep", "", environment, Set.of()).finish();

    assertThat(second.verdict()).startsWith("ERROR: 0 cases passed");
    assertThat(Archive.scan(List.of(directory)).runs()).hasSize(1);
    assertThat(Archive.scan(List.of(directory.resolve(EarlierRuns.DIRECTORY))).runs())
        .extracting(run -> ResultFile.read(run.file()))
        .containsExactly(first);
  }

  @Test
  void refusesToResumeUnderOtherSettingsOptionsOrGpusAndChangesNothing() {
    recorder.selection("--profile nightly");
    recorder.environment(known -> known.gpus(List.of(new Environment.Gpu(0, 0, "H100", "a"))));
    recorder.add(timed("ll", 8, 1));
    RunResult stopped = recorder.suspend();

    for (String name : List.of("NCCL_ALGO", "OFI_NCCL_PROTOCOL", "SHARP_X", "OMPI_MCA_pml")) {
      assertThatThrownBy(() -> resume("nightly", twoRanks("ll").variables(Map.of(name, "x"))))
          .hasMessageEndingWith("it had " + name + " unset, not x");
    }
    assertThatThrownBy(() -> resume("quick", twoRanks("ll")))
        .hasMessageContaining("'--profile nightly', not '--profile quick'");
    assertThatThrownBy(
            () ->
                resume(
                    "nightly",
                    twoRanks("ll").gpus(List.of(new Environment.Gpu(0, 0, "A100", "b")))))
        .hasMessageContaining("GPUs H100, not A100");
    assertThat(ResultFile.read(directory)).isEqualTo(stopped);

    Map<String, String> anotherJob =
        Map.of("SLURM_JOB_ID", "9", "OMPI_MCA_ess_base_jobid", "9", "NCCL_DEBUG", "INFO");
    assertThat(resume("nightly", twoRanks("ll").variables(anotherJob)).finish().verdict())
        .startsWith("PASS")
        .endsWith("resumed after 1 passed case of the run begun at " + stopped.started());
  }

  private ResultRecorder resume(String profile, Environment.Builder now) {
    return ResultRecorder.resume(directory, "sweep", "--profile " + profile, now.build(), Set.of());
  }

  @Test
  void aSecondRunIsKeptOutAndALaterOneSaysWhereTheFailureWent() {
    recorder.add(Samples.wrong("ll", 8));
    assertThatThrownBy(() -> ResultRecorder.start(directory, "check", environment, Set.of()))
        .hasMessageContaining("is still running (process " + ProcessHandle.current().pid());
    recorder.finish();

    String warning =
        ResultRecorder.start(directory, "check", environment, Set.of())
            .finish()
            .warnings()
            .getFirst();

    Path kept = Path.of(warning.replaceFirst(".* is now in ", ""));
    assertThat(ResultFile.read(kept).status()).isEqualTo(Status.WRONG);
    assertThat(ReportFormat.JUNIT.in(kept)).exists();
    assertThat(ReportFormat.JUNIT.in(directory)).doesNotExist();
  }

  @Test
  void whereLocksDoNotReachAnotherHostItsHeartbeatDecides() throws IOException {
    recorder.finish();
    Path heartbeat = directory.resolve(DirectoryLock.HEARTBEAT);
    Files.writeString(heartbeat, "process 1 on elsewhere\n1\n");

    CompletableFuture<Optional<DirectoryLock>> second =
        CompletableFuture.supplyAsync(
            () -> DirectoryLock.tryTake(directory, Duration.ofMinutes(1)),
            Thread.ofPlatform()::start);
    for (int beat = 2; !second.isDone(); beat++) {
      Files.writeString(heartbeat, "process 1 on elsewhere\n" + beat + "\n");
      LockSupport.parkNanos(50_000_000);
    }

    assertThat(second.join()).isEmpty();
    DirectoryLock.tryTake(directory, Duration.ofMillis(1)).orElseThrow().close();
  }
}

package dev.ranksum.report;

import static dev.ranksum.report.Samples.sum;
import static dev.ranksum.report.Samples.timed;
import static dev.ranksum.report.Samples.twoRanks;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ranksum.data.Status;
import dev.ranksum.harness.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ResultRecorderTest {
  private final Path directory = Scratch.directory();
  private final Environment environment = twoRanks("ll").seed(7).build();
  private final ResultRecorder recorder =
      ResultRecorder.start(directory, "sweep", environment, Form.chosen(true, true));

  @Test
  void isIncompleteOnDiskUntilItFinishes() {
    recorder.add(timed("ll", 8, 1));
    assertThat(ResultFile.read(directory).status()).isEqualTo(Status.INCOMPLETE);

    recorder.finish();
    assertThat(ResultFile.read(directory).status()).isEqualTo(Status.PASS);
    assertThat(directory.toFile().list())
        .containsExactlyInAnyOrder("result.json", "report.html", "junit.xml", "result.csv");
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

    RunResult resumed = ResultRecorder.resume(directory, "sweep", environment, Set.of()).finish();

    assertThat(resumed.cases()).extracting(CaseResult::bytes).containsExactly(8L, 16L);
    assertThat(resumed.cases().getLast().failures().getFirst().kind()).isEqualTo("crash");
    assertThat(resumed.status()).isEqualTo(Status.ERROR);
  }

  @Test
  void aStoppedRunBlamesNoCaseAndIsNoPassInAnyForm() {
    recorder.add(timed("ll", 8, 1));
    recorder.begin(sum("ll", 16).build());

    assertThat(recorder.suspend().running()).isNull();
    assertThat(Form.JUNIT.in(directory)).content().contains("errors=\"1\"", "did not finish");
    assertThat(Form.CSV.in(directory)).content().contains("incomplete");
    assertThat(Form.HTML.in(directory)).content().contains("<h1>Did not finish</h1>");
  }

  @Test
  void refusesToResumeAnotherShapeOrSeed() {
    assertThatThrownBy(
            () ->
                ResultRecorder.resume(
                    directory, "sweep", twoRanks("ll").shape(4, 1).build(), Set.of()))
        .hasMessageContaining("2/1, not 4/1");
    assertThatThrownBy(
            () ->
                ResultRecorder.resume(directory, "sweep", twoRanks("ll").seed(8).build(), Set.of()))
        .hasMessageContaining("seed 7, not 8");
  }

  @Test
  void refusesToResumeWithAnotherBuildOfTheLibrary() {
    recorder.environment(known -> known.library("ll", Map.of("sha256", "old")));
    recorder.add(timed("ll", 8, 1));
    ResultRecorder resumed = ResultRecorder.resume(directory, "sweep", environment, Set.of());

    assertThatThrownBy(
            () -> resumed.environment(known -> known.library("ll", Map.of("sha256", "new"))))
        .hasMessageContaining("old, not new");
  }

  @Test
  void aBackEndThatRanNoCaseIsAnError() {
    recorder.expectBackends(List.of("ll", "nccl"));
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
    assertThat(Form.JUNIT.in(directory))
        .content()
        .contains("link from rank 0 to rank 1", "no answer");
  }

  @Test
  void runsOfOneSecondGetDirectoriesOfTheirOwn() {
    List<Path> made =
        List.of(1, 2, 3).stream().map(_ -> OutputFiles.newDirectory(directory, "check")).toList();

    assertThat(made).doesNotHaveDuplicates().allMatch(Files::isDirectory);
  }
}

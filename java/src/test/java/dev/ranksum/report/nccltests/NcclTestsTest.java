package dev.ranksum.report.nccltests;

import static dev.ranksum.report.Samples.timed;
import static dev.ranksum.report.nccltests.Logs.read;
import static dev.ranksum.report.nccltests.Logs.sample;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Status;
import dev.ranksum.harness.Scratch;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.Samples;
import dev.ranksum.report.Timing;
import dev.ranksum.report.compare.ComparedCase;
import dev.ranksum.report.compare.Comparison;
import dev.ranksum.report.compare.ComparisonTable;
import dev.ranksum.report.compare.Thresholds;
import dev.ranksum.report.history.Archive;
import dev.ranksum.report.html.ReportPage;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class NcclTestsTest {
  private static final String LOG = sample("current.log");

  @ParameterizedTest
  @ValueSource(
      strings = {
        "current.log",
        "no-root-column.log",
        "tagged-with-debug.log",
        "per-iteration.log",
        "current.json"
      })
  void readsEveryLayoutAlike(String name) {
    RunResult run = read("\uFEFF" + sample(name).replace("\n", "\r\n"));

    assertThat(run.status()).isEqualTo(Status.PASS);
    assertThat(run.environment().shape()).isEqualTo("cuda, 2 ranks on 2 nodes");
    assertThat(run.cases())
        .extracting(each -> each.title() + ": " + each.timeUs().median() + " " + each.busbwGbs())
        .containsExactly(
            "float sum, 1 KiB, loop: 20.0 0.05",
            "float sum, 1 KiB, in place, loop: 21.0 0.05",
            "float sum, 1 MiB, loop: 100.0 10.49",
            "float sum, 1 MiB, in place, loop: 110.0 9.53");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      current.log  | graph: 0              | graph: 5              | float sum, 1 KiB, graph-loop
      current.log  | root     time         | root  cputime         | float sum, 1 KiB, loop-cputime
      current.log  | Using devices         | Blocking Enabled:     | float sum, 1 KiB, loop-blocking
      current.log  | agg iters: 1          | agg iters: 4          | groups of 4, float sum, 1 KiB, loop
      current.log  | unalign: 0            | unalign: 3            | offset 3, float sum, 1 KiB, loop
      current.json | "graph": 0            | "graph": 5            | float sum, 1 KiB, graph-loop
      current.json | ed_iterations": 1     | ed_iterations": 4     | groups of 4, float sum, 1 KiB, loop
      """)
  void keepsWaysOfTimingApart(String name, String from, String to, String title) {
    assertThat(read(sample(name).replace(from, to)).cases().getFirst().title()).isEqualTo(title);
  }

  @Test
  void repeatedRunsAreSamples() {
    assertThat(read(LOG + LOG.replace("20.00", "24.00")).cases().getFirst().timeUs())
        .isEqualTo(Timing.of(20, 24));
  }

  @Test
  void aWrongOrUnfinishedLogIsNoPass() {
    assertThat(read(LOG.replace("9.53       0", "9.53   2e+06")).status()).isEqualTo(Status.WRONG);
    assertThat(read(sample("no-root-column.log").replace("0 OK", "1 FAILED")).status())
        .isEqualTo(Status.WRONG);
    assertThat(read(LOG.substring(0, LOG.indexOf("110.00"))).status()).isEqualTo(Status.INCOMPLETE);
    assertThat(read(LOG + LOG.substring(0, LOG.indexOf("# Using"))).status())
        .isEqualTo(Status.INCOMPLETE);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      current.log        | all_reduce_perf | alltoall_perf | not those of alltoall_perf
      current.json       | all_reduce_perf | alltoall_perf | not those of alltoall_perf
      current.log        | sum      -1     | sum       0   | not those of all_reduce_perf
      current.log        | ' 256 '         | ' 128 '       | not those of all_reduce_perf
      current.log        | 21.00           | ''            | line 12: the row above it is cut short
      current.log        | 21.00           | 21,00         | line 12: the row above it is cut short or garbled
      current.json       | "time": 21.0    | "tim": 21.0   | no number for 'time'
      current.json       | true}}          | ''            | is damaged
      current.json       | {               | ''            | has no table
      """)
  void refusesWithTheCause(String name, String from, String to, String cause) {
    assertThatThrownBy(() -> read(sample(name).replace(from, to)))
        .isInstanceOf(RanksumException.class)
        .hasMessageContainingAll("theirs.txt", cause);
  }

  @Test
  void refusesALogOfTwoBackEnds() {
    assertThatThrownBy(() -> read("# Back end: ll\n" + LOG + "# Back end: mpi\n" + LOG))
        .hasMessageContaining("Compare its result.json");
  }

  @Test
  void keepsNoSecretOfTheirEnvironment() {
    assertThat(read(sample("current.json")).environment().variables())
        .containsOnlyKeys("NCCL_DEBUG");
  }

  @Test
  void isComparedWithTheSameBackEndOfABench() {
    CaseResult registered = timed("nccl", 1024, 1).toBuilder().name("registered").build();
    RunResult ours =
        Samples.bench(
            timed("ll", 1024, 1), timed("nccl", 1024, 10), timed("nccl", 2048, 10), registered);

    Comparison comparison = new Comparison(List.of(ours), List.of(read(LOG)), Thresholds.DEFAULT);

    assertThat(ComparisonTable.verdict(comparison))
        .isEqualTo("SLOW: 1 slower, 1 lost; the base has no time for 3 cases");
  }

  @ParameterizedTest
  @CsvSource({"30, 20, SAME", "20, 30, SLOWER"})
  void isComparedWithTheTimeThatBenchTookTheirWay(
      double events, double table, ComparedCase.Kind kind) {
    CaseResult ours =
        timed("nccl", 1024, events, events, events).toBuilder()
            .detail(Timing.TABLE_TIME, table)
            .build();

    Comparison comparison =
        new Comparison(List.of(read(LOG)), List.of(Samples.bench(ours)), Thresholds.DEFAULT);

    assertThat(comparison.findings().getFirst().kind()).isEqualTo(kind);
  }

  @Test
  void isReportedUnderItsOwnName() {
    Path page = Scratch.directory().resolve("page.html");
    Path wrong = Scratch.file("wrong.log", LOG.replace("9.53       0", "9.53       2"));

    assertThat(ReportPage.write(Archive.scan(List.of(wrong)), page))
        .isEqualTo("Wrong results: nccl");
    assertThat(Samples.text(page)).contains("nccl-tests: float sum, loop");
  }
}

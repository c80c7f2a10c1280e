package dev.ranksum.report.nccltests;

import static dev.ranksum.report.nccltests.Logs.read;
import static dev.ranksum.report.nccltests.Logs.sample;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ranksum.data.Status;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.RunResult;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Logs in the shapes that clusters produce. Their right values are model-labelled. */
class FieldLogsTest {
  private static final String BASE = sample("base.log");

  private static List<String> keys(RunResult run) {
    return run.cases().stream().map(CaseResult::key).toList();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "digit-host-in-row",
        "tag-inside-row",
        "indented-tag",
        "skypilot-prefix",
        "mpirun-timestamp-output"
      })
  void tagsAndOtherOutputChangeNothing(String name) {
    assertThat(read(sample("log-" + name + ".log")).cases())
        .hasSize(4)
        .isEqualTo(read(BASE).cases());
  }

  @ParameterizedTest
  @CsvSource({
    "crashed-round-then-clean-round, ERROR, 4, 0, remote process exited",
    "clean-round-then-cuda-failure, ERROR, 4, 0, system not yet initialized",
    "crashed-mid-row, ERROR, 2, 0, remote process exited",
    "init-failure, ERROR, 0, 0, remote process exited",
    "min-bw-failed, SLOW, 4, 0, NCCL_TESTS_MIN_BW",
    "wrong-half-row-then-hang, WRONG, 2, 512, 512 wrong elements"
  })
  void aFailureIsKeptWithItsCause(
      String name, Status status, int passed, long wrong, String cause) {
    RunResult run = read(sample("log-" + name + ".log"));

    assertThat(run.outcome()).isEqualTo(status);
    assertThat(run.count(Status.PASS)).isEqualTo(passed);
    assertThat(run.cases().stream().mapToLong(CaseResult::wrongElements).sum()).isEqualTo(wrong);
    assertThat(run.cases()).anyMatch(each -> each.explanation().contains(cause));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          node-a: Test timeout (30s) common.cu:523                                    | HANG
          mpirun noticed that process rank 1 on node-a exited on signal 11            | ERROR
          srun: error: node-a: tasks 0-1: Killed                                      | ERROR
          srun: error: node-a: task 1: Exited with exit code 3                        | ERROR
          slurmstepd: error: *** STEP 7.0 ON node-a CANCELLED AT 2026-01-02T03:04 *** | ERROR
          node-a:100:100 [0] misc/ibvwrap.cc:94 NCCL WARN Failed to open libibverbs   | PASS
          """)
  void aDeathAfterTheTableCounts(String line, Status status) {
    assertThat(read(BASE + line + "\n" + BASE).outcome()).isEqualTo(status);
  }

  @Test
  void theExitCodeOfASlowRunIsNoCrash() {
    String exit = "srun: error: node-a: task 0: Exited with exit code 7\n";

    assertThat(read(sample("log-min-bw-failed.log") + exit).outcome()).isEqualTo(Status.SLOW);
  }

  @Test
  void aCountEndsWithItsColumn() {
    String log = sample("log-digit-host-in-row.log").replace("      09a417", "    5129a417");

    assertThat(read(log).cases().getFirst().wrongElements()).isEqualTo(512);
  }

  @Test
  void anotherCollectiveOrCommunicatorHasOtherCases() {
    assertThat(keys(read(sample("log-sendrecv-perf-mpi.log"))))
        .hasSize(4)
        .doesNotContainAnyElementsOf(keys(read(BASE)));
    assertThat(keys(read(sample("log-split-groups.log"))))
        .hasSize(4)
        .doesNotContainAnyElementsOf(keys(read(sample("base4.log"))));
    assertThat(keys(read(sample("log-allreduce-then-alltoall.log"))))
        .hasSize(6)
        .containsAll(keys(read(BASE)));
  }

  @Test
  void runsOfDifferentShapesAreNeverSamplesOfOneCase() {
    assertThat(read(BASE + sample("base4.log")).cases())
        .hasSize(8)
        .extracting(CaseResult::name)
        .containsOnly("2 ranks on 1 node", "4 ranks on 1 node");
  }

  @Test
  void twoOneRankJobsAreNotOneOfTwo() {
    assertThatThrownBy(() -> read(sample("log-two-singletons.log")))
        .hasMessageContaining("several one-rank jobs");
  }

  @ParameterizedTest
  @CsvSource({
    "all_reduce, 256, sum, -1, 0, all_reduce",
    "all_gather, 128, none, -1, 0, all_gather",
    "reduce_scatter, 128, sum, -1, 0, reduce_scatter",
    "broadcast, 256, none, 1, 0, broadcast",
    "reduce, 256, sum, 1, 0, reduce",
    "gather, 128, none, 1, 0, gather or scatter",
    "scatter, 128, none, 1, 0, gather or scatter",
    "alltoall, 128, none, -1, N/A, alltoall",
    "alltoallv, 128, none, -1, N/A, alltoall",
    "sendrecv, 256, sum, -1, N/A, sendrecv",
    "hypercube, 128, '', -1, 0, all_gather"
  })
  void eachProgramIsReadUnderItsOwnCollective(
      String program, int count, String op, int root, String inPlace, String unnamed) {
    String table =
        BASE.replaceAll("(?m)^ +2048.*\n", "")
            .replaceAll(
                "(?m)^ +1024.*",
                "%12d  %12d     float  %6s  %6d    20.00    0.05    0.05      0    20.00    0.05    0.05  %5s"
                    .formatted(1024, count, op, root, inPlace));
    String json =
        """
        {"args": ["/opt/%s_perf"], "config": {}, "results": [
          {"size": 1024, "count": %d, "type": "float", "redop": "%s", "root": "%6d",
           "out_of_place": {"time": 20.0, "alg_bw": 0.05, "bus_bw": 0.05, "nwrong": 0.0},
           "in_place": {"time": 20.0, "alg_bw": 0.05, "bus_bw": 0.05, "nwrong": %s}}],
         "out_of_bounds": {"count": 0, "okay": "true"}}
        """
            .formatted(program, count, op, root, inPlace.equals("N/A") ? "null" : "0.0");
    RunResult named = read("# Collective test starting: " + program + "_perf\n" + table);

    assertThat(named.status()).isEqualTo(Status.PASS);
    assertThat(named.cases())
        .extracting(CaseResult::checkedCalls)
        .containsExactly(1L, inPlace.equals("N/A") ? 0L : 1L);
    assertThat(read(json).cases()).isEqualTo(named.cases());
    assertThat(read("+ mpirun ./build/" + program + "_perf -g 1\n" + table).cases())
        .isEqualTo(named.cases());
    assertThat(named.cases()).extracting(CaseResult::collective).containsOnly(program);
    assertThat(named.cases().getFirst().root()).isEqualTo(root < 0 ? null : root);
    assertThat(read(table).cases()).extracting(CaseResult::collective).containsOnly(unnamed);
  }

  @Test
  void aJsonFileKeepsItsFailures() {
    String json = sample("current.json");
    String wrong = json.replace("\"nwrong\": null", "\"nwrong\": 3.0");
    String slow =
        json.replace(
            "\"out_of_bounds\"",
            "\"average_bus_bandwidth\": {\"okay\": \"false\"}, \"out_of_bounds\"");

    assertThat(read(slow).outcome()).isEqualTo(Status.SLOW);
    assertThat(read(json + wrong).outcome()).isEqualTo(Status.WRONG);
    assertThat(read(wrong.substring(0, wrong.indexOf("\"count\": 0"))).outcome())
        .isEqualTo(Status.WRONG);
    assertThat(read("{\"version\": 3, \"nccl_version\": 22803}").outcome())
        .isEqualTo(Status.INCOMPLETE);
  }
}

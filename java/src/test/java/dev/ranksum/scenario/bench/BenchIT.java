package dev.ranksum.scenario.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Outcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BenchIT {
  private static final String LIBRARY = "nccl:" + Installation.testLibrary("hostnccl");

  private static Outcome bench(Launch launch, String options) {
    return launch.run(("bench " + options).split(" ", -1));
  }

  private static Launch faulty(String fault) {
    return Launch.ranks(2).env("HOSTNCCL_FAULT", fault);
  }

  private static List<List<String>> rows(Outcome outcome) {
    return outcome
        .stdout()
        .lines()
        .filter(line -> !line.startsWith("#"))
        .map(line -> List.of(line.strip().split(" +", -1)))
        .toList();
  }

  private static List<JsonNode> casesOf(Outcome outcome, String backend) {
    return outcome.cases().stream()
        .filter(each -> each.path("backend").asText().equals(backend))
        .toList();
  }

  @Test
  void printsNcclTestsTableAndWritesItsJson(@TempDir Path directory) throws IOException {
    Path taken = Files.writeString(directory.resolve("perf.json"), "last night's");
    Outcome outcome =
        bench(Launch.ranks(3), "-b 8 -e 128k -f 128 -n 3 -m 2 -u 1 --samples 3 --csv -J " + taken)
            .expect(0);

    List<List<String>> rows = rows(outcome);
    assertThat(rows)
        .extracting(row -> String.join(" ", row.subList(0, 5)))
        .containsExactly("8 2 float sum -1", "1024 256 float sum -1", "131072 32768 float sum -1");
    assertThat(rows).allSatisfy(row -> assertThat(row).hasSize(13).element(8).isEqualTo("0"));
    assertThat(outcome.stdout())
        .containsPattern("# +size +count +type +redop +root( +time +algbw +busbw +#wrong){2}")
        .containsPattern("# Out of bounds values : 0 OK\r?\n# Avg bus bandwidth    : [\\d.]+")
        .containsOnlyOnce("out-of-place");

    assertThat(taken).hasContent("last night's");
    JsonNode json = new ObjectMapper().readTree(directory.resolve("perf.json.0").toFile());
    assertThat(json.at("/config/step_factor").asInt()).isEqualTo(128);
    assertThat(json.at("/config/devices")).hasSize(3);
    assertThat(json.at("/out_of_bounds/okay").textValue()).isEqualTo("true");
    JsonNode largest = json.at("/results/2/in_place");
    double micros = largest.path("time").asDouble();
    assertThat(micros).isCloseTo(Double.parseDouble(rows.get(2).get(9)), within(0.51));
    assertThat(largest.path("bus_bw").asDouble())
        .isCloseTo(131072 / micros / 1000 * 4 / 3, within(1e-9));

    assertThat(casesOf(outcome, "ll"))
        .hasSize(6)
        .allSatisfy(
            each -> {
              assertThat(each.at("/time_us/samples")).hasSize(3);
              assertThat(each.at("/details/host_us/samples")).hasSize(3);
              assertThat(each.path("algorithm").asText()).isNotBlank();
              assertThat(each.path("checked_calls").asInt()).isEqualTo((1 + 3) * 6);
            });
    assertThat(outcome.out().resolve("result.csv")).content().contains("131072");
  }

  @Test
  void timesBackEndsBuffersAndLaunchesSideBySide() {
    Outcome outcome =
        bench(
                Launch.ranks(2),
                "--backend ll,mpi --sizes 0,10K -d half -R 0,2 -G 0,2 -n 2 --samples 1")
            .expect(0);
    assertThat(rows(outcome)).hasSize(8 * 2);
    assertThat(casesOf(outcome, "ll")).hasSize(2 * 4 * 2).hasSameSizeAs(casesOf(outcome, "mpi"));
    assertThat(casesOf(outcome, ""))
        .extracting(each -> each.path("name").asText() + ", " + each.path("method").asText())
        .contains("empty kernel, loop", "empty kernel, graph-loop", "device copy, graph-loop");
    assertThat(outcome.stdout())
        .contains("[4] mpi, symmetric buffers, graph replay")
        .containsPattern("# +10240 +half +sum +in( +\\d+\\.\\d\\d){9}");
    assertThat(outcome.result().at("/details/allocated_while_timing_bytes").asLong(-1)).isZero();
  }

  @Test
  void marksTheWrongRowAndGoesOn() {
    Outcome outcome =
        bench(
                faulty("wrong").env("HOSTNCCL_COUNT", "500").env("HOSTNCCL_RANK", "1"),
                "--device host --sizes 2000,4000 -n 2 --samples 2 --backend " + LIBRARY + ",mpi")
            .expect(1);
    // One element in each of 2 calls, in the table's pass and 2 samples.
    assertThat(rows(outcome))
        .extracting(row -> row.get(8) + " " + row.get(12))
        .containsExactly("6 6", "0 0", "0 0", "0 0");
    assertThat(outcome.stdout())
        .contains("# Out of bounds values : 2 FAILED", "rank 1", "Repeat it with:", "--sizes=2000");
  }

  @ParameterizedTest
  @ValueSource(strings = {"out --count 1000 -G 1", "in --count 1M"})
  void judgesTheTimedCallsThemselves(String options) {
    // The first call is a warm-up, and three passes of four follow: the 13th is the last timed.
    Outcome outcome =
        bench(
                faulty("skip").env("HOSTNCCL_MIN_COUNT", "1000").env("HOSTNCCL_CALL", "13"),
                "--device host -w 0 -n 4 --samples 2 --backend %s --placement %s"
                    .formatted(LIBRARY, options))
            .expect(1);
    assertThat(casesOf(outcome, LIBRARY).getFirst().at("/failures/0/kind").asText())
        .isEqualTo("never-written");
  }

  @Test
  void judgesCallsBetweenDependentKernelsAndTakesTheKernelsTimeOff() {
    // Each method makes a first call and two passes of four: the 17th is in the last sample.
    Outcome outcome =
        bench(
                faulty("skip").env("HOSTNCCL_COUNT", "500").env("HOSTNCCL_CALL", "17"),
                "--device host --sizes 2000,4000 --dependent 2000 -G 1 -w 0 -n 4 --samples 1"
                    + " --placement out --collective all_reduce,reduce_scatter -u 1"
                    + " --backend ll,"
                    + LIBRARY)
            .expect(1);

    List<JsonNode> dependent =
        outcome.cases().stream()
            .filter(each -> each.path("method").asText().equals("graph-dependent"))
            .toList();
    assertThat(dependent)
        .hasSize(6)
        .allSatisfy(each -> assertThat(each.path("bytes").asLong()).isLessThanOrEqualTo(2000));
    assertThat(outcome.cases())
        .filteredOn(each -> !each.path("status").asText().equals("pass"))
        .containsExactly(dependent.get(2));
    JsonNode kernel = dependent.get(0);
    JsonNode ll = dependent.get(1);
    assertThat(kernel.path("name").asText()).isEqualTo("dependent kernel");
    double difference =
        ll.at("/details/with_kernel_us/median").asDouble()
            - kernel.at("/time_us/median").asDouble();
    assertThat(ll.at("/time_us/median").asDouble(-1))
        .isCloseTo(Math.max(0, difference), within(1e-5));
    assertThat(outcome.stdout())
        .contains("--dependent=2000", "Out of bounds values : 1 FAILED")
        .containsPattern("# +2000 +float +sum +out +[\\d.]+ +WRONG +\\S+ +[\\d.]+\n");
  }

  @Test
  void reportsMicrosecondsPerCallAndLabelsUncheckedResults() {
    Outcome outcome =
        bench(
                faulty("slow").env("HOSTNCCL_COUNT", "500").env("HOSTNCCL_RANK", "1"),
                "--device host --count 500 -c 0 -n 2 -G 2 --samples 2 --backend " + LIBRARY)
            .expect(0);
    // The library sleeps 2 ms in each call, which no load on the machine can shorten.
    assertThat(Double.parseDouble(rows(outcome).getFirst().get(5))).isGreaterThanOrEqualTo(1500);
    assertThat(rows(outcome).getFirst().get(8)).isEqualTo("N/A");
    assertThat(outcome.stdout()).contains("unchecked");
    JsonNode first = casesOf(outcome, LIBRARY).getFirst();
    assertThat(first.at("/time_us/min").asDouble()).isGreaterThanOrEqualTo(2000);
    assertThat(first.path("checked_calls").asInt()).isZero();
  }

  @ParameterizedTest
  @ValueSource(strings = {"all", "sum,prod,max"})
  void refusalStopsNoOtherCaseAndFailsOnlyIfNamed(String ops) {
    Outcome outcome =
        bench(
                faulty("refuse").env("HOSTNCCL_OP", "1"),
                "--device host -b 64 -e 64 -n 1 --samples 1 --backend %s,mpi -o %s"
                    .formatted(LIBRARY, ops))
            .expect(ops.equals("all") ? 0 : 3);
    assertThat(rows(outcome)).filteredOn(row -> row.get(3).equals("prod")).hasSize(1);
    assertThat(rows(outcome)).filteredOn(row -> row.get(3).equals("max")).hasSize(2);
    assertThat(casesOf(outcome, LIBRARY))
        .filteredOn(each -> each.path("op").asText().equals("prod"))
        .extracting(each -> each.path("status").asText())
        .contains("unsupported")
        .doesNotContain("pass");
  }

  @Test
  void timesBareMpiBesideLlBetweenNodes() {
    Outcome outcome =
        bench(Launch.ranks(2), "--nodes 2 --sizes 100K --placement out -G 1 -n 2 --samples 1");
    assertThat(outcome.expect(0).stdout()).containsPattern("device-copy +bare-mpi +algorithm");
    assertThat(outcome.cases())
        .filteredOn(each -> each.path("name").asText().equals("bare MPI"))
        .singleElement()
        .satisfies(floor -> assertThat(floor.at("/time_us/median").asDouble()).isPositive());
  }

  @Test
  void measuresEachModeOfSubmissionOnTwoNodes() {
    Outcome outcome =
        bench(Launch.ranks(2), "--nodes 2 --mode all --ops 3 --bytes 10K --samples 2").expect(0);
    String line = "RESULT mode=%s ops=3 replays=%s bytes=10240 host_us=[\\d.]+ total_us=[\\d.]+ %s";
    assertThat(outcome.stdout())
        .containsPattern(line.formatted("sequential", 1, "graph_nodes=0 correct=1"))
        .containsPattern(line.formatted("grouped", 1, "graph_nodes=0 correct=1"))
        .containsPattern("mode-sequential +[\\d.]+ +1.00 +right")
        .containsPattern(line.formatted("graph", 5, "graph_nodes=[1-9]\\d* correct=1"));
  }

  @Test
  void judgesEachReplayOfAModeWithFreshData() {
    // After 2 warm-up groups of 4, this is in the second replay. A later one would repair it.
    Outcome outcome =
        bench(
                faulty("skip").env("HOSTNCCL_COUNT", "500").env("HOSTNCCL_CALL", "14"),
                "--device host --mode graph --bytes 2000 --samples 1 --backend " + LIBRARY)
            .expect(1);
    // On host, a library's group is one node on each rank.
    assertThat(outcome.stdout()).contains("graph_nodes=2 correct=0");
  }

  @Test
  void oneJvmDrivesThreadsTimesGpusRanksWithoutMpirun() {
    Outcome outcome =
        bench(Launch.direct(), "-t 2 -g 1 --device host --sizes 1K -n 2 --samples 2").expect(0);
    assertThat(outcome.result().at("/environment/ranks").asInt()).isEqualTo(2);
    assertThat(rows(outcome)).hasSize(1);
  }

  @Test
  void timesAndJudgesEachCollectiveFromEveryRoot() {
    // With 4 calls in 3 slots, those in place also run in the spare buffer.
    Outcome outcome =
        bench(
                faulty("root").env("HOSTNCCL_FUNCTION", "ncclScatter"),
                "--device host --collective all_gather,reduce,scatter,alltoallv -r all --sizes 300016 -n 4 --samples 1 --backend "
                    + LIBRARY)
            .expect(1);

    assertThat(rows(outcome))
        .extracting(
            row -> String.join(" ", row.subList(0, 5)) + (row.get(8).equals("0") ? "" : " wrong"))
        .containsExactly(
            "300000 37500 float none -1",
            "300016 75004 float sum 0",
            "300016 75004 float sum 1",
            "300000 37500 float none 0",
            "300000 37500 float none 1 wrong",
            "300000 37500 float none -1");
    assertThat(casesOf(outcome, LIBRARY))
        .hasSize(11)
        .allSatisfy(each -> assertThat(each.path("checked_calls").asInt()).isEqualTo(2 * 3))
        .filteredOn(each -> !each.path("status").asText().equals("pass"))
        .extracting(each -> each.path("collective").asText() + each.path("root").asText())
        .containsExactly("scatter1", "scatter1");
    assertThat(outcome.stdout()).contains("--collective=scatter --root=1");
  }

  @Test
  void refusesMoreMemoryThanThereIs() {
    Outcome outcome = bench(Launch.ranks(2), "-b 8 -e 64T -f 1024").expect(3);
    assertThat(outcome.output()).containsOnlyOnce("Ask for smaller sizes");
  }
}

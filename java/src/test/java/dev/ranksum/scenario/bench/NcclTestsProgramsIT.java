package dev.ranksum.scenario.bench;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Outcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NcclTestsProgramsIT {
  private static final String LIBRARY = "nccl:" + Installation.testLibrary("hostnccl");

  @TempDir Path directory;

  private Outcome run(Launch launch, String program, String options) {
    return launch
        .program("nccl-tests/" + program)
        .env("TMPDIR", directory.toString())
        .run("%s --device host --backend %s".formatted(options, LIBRARY).split(" ", -1));
  }

  private static Launch mpirun(int processes) {
    return Launch.under("mpirun", "--oversubscribe", "--bind-to", "none", "-np", "" + processes);
  }

  private static List<String> columns(Outcome outcome, int... wanted) {
    return outcome
        .stdout()
        .lines()
        .filter(line -> !line.startsWith("#"))
        .map(line -> line.strip().split(" +", -1))
        .map(row -> IntStream.of(wanted).mapToObj(i -> row[i]).collect(Collectors.joining(" ")))
        .toList();
  }

  @Test
  void oneProcessPrintsEveryRowAndOptionalColumnAndFailsIfSlow() throws IOException {
    Path json = directory.resolve("perf.json");
    Outcome outcome =
        run(
                Launch.direct()
                    .in(directory)
                    .env("NCCL_TESTS_MIN_BW", "1e6")
                    .env("NCCL_TESTS_DEVICE", "0"),
                "alltoall_perf",
                "-g 2 -b 8 -e 32 -f 2 -n 3 -N 2 -z 3 -p 1 -C 1 -S 1 -I 1 -K 1 -M 1 -V 16 -J "
                    + json)
            .expect(5);

    assertThat(columns(outcome, 0, 1, 3, 8, 16))
        .containsExactly(
            "0 0 none 0 N/A",
            "0 0 none 0 N/A",
            "32 4 none 0 N/A",
            "0 0 none 0 N/A",
            "0 0 none 0 N/A",
            "32 4 none 0 N/A");
    assertThat(outcome.stdout())
        .contains(
            "# nccl-tests version 2.19.6 nccl-headers=10203 nccl-library=10203",
            "# Collective test starting: alltoall_perf",
            "# nThread 1 nGpus 2 minBytes 8 maxBytes 32 step: 2(factor)",
            "# Blocking Enabled",
            "# Parallel Init Enabled",
            "# Out of bounds values : 0 OK",
            "# Collective test concluded: alltoall_perf")
        .containsPattern(
            "root( +cputime +algbw +busbw +#wrong +i_min +i_max +i_p99 +i_cv%){2} +timestamp")
        .containsPattern("N/A( +[\\d.]+){4}  \\d{4}-\\d\\d-\\d\\d \\d\\d:\\d\\d:\\d\\d")
        .containsPattern("# Avg bus bandwidth    : [\\d.]+ FAILED")
        .containsPattern("# GPU memory usage     : Initialization .* \\| Total  ");
    JsonNode written = new ObjectMapper().readTree(json.toFile());
    assertThat(written.at("/average_bus_bandwidth/okay").textValue()).isEqualTo("false");
    assertThat(written.at("/results/5/in_place/cpu_time").asDouble()).isPositive();
    assertThat(written.at("/results/5/in_place_per_iter/times_us")).hasSize(3);
    assertThat(written.at("/results/5/out_of_place_per_iter/skipped_iterations").asInt()).isOne();
    assertThat(directory.resolve("results")).doesNotExist();
  }

  @Test
  void aWrongResultInAnotherGroupFailsTheTable() {
    // Only the second group, of one rank, has parts of this length.
    Launch launch =
        mpirun(3)
            .env("NCCL_TESTS_SPLIT", "DIV 2")
            .env("HOSTNCCL_FAULT", "wrong")
            .env("HOSTNCCL_COUNT", "256");
    Outcome outcome = run(launch, "all_gather_perf", "-b 1K -e 3K -i 2K -n 1").expect(1);

    assertThat(columns(outcome, 0, 1, 8)).containsExactly("1024 128 1", "3072 384 0");
    assertThat(outcome.stdout())
        .containsPattern("Rank  1 Group  0 .*\\s+#  Rank  2 Group  1")
        .contains(
            "2 communicators of 2 ranks on 1 node",
            "in group 1, which numbers the job's rank 2 from 0",
            "# Out of bounds values : 2 FAILED");
  }

  /** The first two calls of this length are each placement's warm-up, and the third leads in. */
  @ParameterizedTest
  @ValueSource(strings = {"4", "5"})
  void theCallBeforeTheClockHidesNoTimedCallThatWritesNothing(String call) {
    Launch launch =
        mpirun(2)
            .env("HOSTNCCL_FAULT", "skip")
            .env("HOSTNCCL_COUNT", "384")
            .env("HOSTNCCL_CALL", call);
    Outcome outcome = run(launch, "all_gather_perf", "-b 3K -e 3K -w 0 -n 2").expect(1);

    assertThat(columns(outcome, 0, 8, 12)).containsExactly("3072 1536 0");
  }

  @Test
  void groupsThatRoundASizeToEitherSideOfTheLeadInsLimitStayInStep() {
    Launch launch = mpirun(3).env("NCCL_TESTS_SPLIT", "DIV 2");
    Outcome outcome = run(launch, "all_gather_perf", "-b 4194320 -e 4194320 -n 1 -z 1").expect(0);

    assertThat(columns(outcome, 0, 8, 12)).containsExactly("4194304 0 0");
  }

  @Test
  void aLibraryThatTakesCallsOnlyInPlaceGetsNoLeadIn() throws IOException {
    Path contract = Files.writeString(directory.resolve("in-place.toml"), "out_of_place = false");
    Outcome outcome =
        run(Launch.direct(), "all_reduce_perf", "-g 2 -b 1K -e 2K -f 2 -n 2 --contract " + contract)
            .expect(0);

    assertThat(columns(outcome, 0, 8, 12)).containsExactly("1024 N/A 0", "2048 N/A 0");
  }

  @Test
  void mulsumFailsWhereTheLibraryIgnoresItsFactor() {
    Launch launch = Launch.direct().env("HOSTNCCL_FAULT", "plain").env("HOSTNCCL_TYPE", "6");
    Outcome outcome =
        run(
                launch,
                "reduce_scatter_perf",
                "-g 2 -b 1K -e 1K -n 2 -G 1 -o mulsum -d uint8,int64,bfloat16,half")
            .expect(1);

    assertThat(columns(outcome, 2, 3, 8, 12))
        .startsWith("uint8 mulsum 0 0", "int64 mulsum 0 0", "bfloat16 mulsum 0 0")
        .last()
        .asString()
        .matches("half mulsum [1-9]\\d* [1-9]\\d*");
  }
}

package dev.ranksum.scenario.memory;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ranksum.data.Sizes;
import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Outcome;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MemoryIT {
  private static final String LIBRARY = "nccl:" + Installation.testLibrary("hostnccl");

  private static List<Long> own(JsonNode byRank) {
    return byRank.valueStream().map(amount -> amount.path("own").asLong()).toList();
  }

  @Test
  void byDefaultThreeCommunicatorsOfUnder64MebibytesEachReduce32MiFloats() {
    Outcome run = Launch.ranks(2).run("memory").expect(0);

    assertThat(run.cases()).hasSize(4);
    for (JsonNode row : run.cases().subList(0, 3)) {
      assertThat(row.path("count").asLong()).isEqualTo(32 * Sizes.MIB);
      assertThat(own(row.at("/details/cost_bytes/0")))
          .hasSize(2)
          .allMatch(bytes -> bytes > 0 && bytes <= 64 * Sizes.MIB);
    }
    assertThat(own(run.cases().getLast().at("/details/not_returned_bytes/0")))
        .containsExactly(0L, 0L);
    String size = " \\d+\\.\\d{3} GiB";
    assertThat(run.stdout())
        .containsPattern(
            "MEMORY REPORT: rank 0, .*\nMEMORY REPORT: rank 1, ll: "
                + String.join(
                    size + ", ",
                    "allocated",
                    "reserved",
                    "peak allocated",
                    "peak reserved",
                    "device used",
                    "device total")
                + size);
  }

  @Test
  void onlyMembersPayForAGroupAndEachBackEndHasItsOwnPeak() {
    Outcome run =
        Launch.ranks(4)
            .run(
                "memory --nodes 2 --backend ll,mpi --groups 1 --group-ranks 1,3 --count 300001 --cycles 2"
                    .split(" ", -1))
            .expect(0);

    assertThat(own(run.cases().get(1).at("/details/cost_bytes/1")))
        .map(bytes -> bytes > 0)
        .containsExactly(false, true, false, true);
    assertThat(run.cases().getLast().at("/details/while_open_bytes/1/peak_allocated").asLong())
        .isEqualTo(300001L * Float.BYTES);
  }

  @Test
  void aLibraryThatKeepsMemoryFailsOnItsRank() {
    Outcome run =
        Launch.ranks(2)
            .env("HOSTNCCL_FAULT", "leak")
            .env("HOSTNCCL_RANK", "1")
            .run(
                "memory",
                "--device",
                "host",
                "--backend",
                LIBRARY,
                "--count",
                "1K",
                "--groups",
                "0",
                "--cycles",
                "3");

    JsonNode failures = run.expect(3).cases().getLast().path("failures");
    assertThat(failures).hasSize(1);
    assertThat(failures.at("/0/diagnosis").asText())
        .containsPattern("rank 1 .* grew by 1\\d\\d.* MiB");
  }

  @Test
  void aWrongElementIsNamedWithItsCommunicator() {
    Outcome run =
        Launch.ranks(2)
            .env("HOSTNCCL_FAULT", "wrong")
            .env("HOSTNCCL_RANK", "1")
            .env("HOSTNCCL_CALL", "2")
            .run("memory", "--device", "host", "--backend", LIBRARY, "--count", "600000");

    assertThat(run.expect(1).stdout())
        .containsPattern(
            "further communicator 1.*rank 1 .*: 1 wrong, first at index 300000: expected 3.0, found");
    assertThat(run.cases())
        .map(row -> row.path("status").asText())
        .containsExactly("pass", "wrong", "pass", "pass");
  }

  @ParameterizedTest
  @CsvSource({
    "--group-ranks, 3-1, 2, rising ranges",
    "--group-ranks, 0-1, 2, the job's ranks are 0 to 0",
    "--cycles, 0, 2, --cycles takes a number from 1",
    "--count, 1024G, 3, of device memory"
  })
  void nonsenseIsRefused(String option, String value, int code, String reason) {
    assertThat(Launch.direct().run("memory", option, value).expect(code).stderr()).contains(reason);
  }
}

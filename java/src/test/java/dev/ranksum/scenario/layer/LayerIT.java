package dev.ranksum.scenario.layer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Outcome;
import org.junit.jupiter.api.Test;

class LayerIT {
  private static final String LIBRARY = "nccl:" + Installation.testLibrary("hostnccl");

  @Test
  void timesAndJudgesEachBackEndAtEachTokenCountOnTwoNodes() {
    Outcome run =
        Launch.ranks(4)
            .run(
                "layer --nodes 2 --backend ll,mpi --tokens 9,1 --hidden 40 --inner 103 -w 1 -n 3"
                    .split(" ", -1));

    assertThat(run.expect(0).cases())
        .map(row -> row.path("count").asInt())
        .containsExactly(40, 40, 360, 360);
    for (JsonNode row : run.cases()) {
      JsonNode details = row.path("details");
      assertThat(row.path("checked_calls").asInt()).isEqualTo(4);
      assertThat(row.at("/time_us/samples")).hasSize(3);
      assertThat(
              details.at("/compute_us/samples/2").asDouble()
                  + details.at("/all_reduce_us/samples/2").asDouble())
          .isCloseTo(row.at("/time_us/samples/2").asDouble(), within(1e-3));
      assertThat(details.path("communication_share").asDouble()).isStrictlyBetween(0.0, 1.0);
      assertThat(details.path("largest_error").asDouble())
          .isPositive()
          .isLessThan(details.path("error_bound").asDouble());
    }
    assertThat(run.stdout()).contains("every element within 1.9946% of the unsharded");
  }

  @Test
  void oneWrongElementOnOneRankMarksItsRowOnly() {
    Outcome run =
        Launch.ranks(2)
            .env("HOSTNCCL_FAULT", "wrong")
            .env("HOSTNCCL_RANK", "1")
            .env("HOSTNCCL_COUNT", "512")
            .env("HOSTNCCL_CALL", "3")
            .run(
                "layer",
                "--device",
                "host",
                "--backend",
                LIBRARY,
                "--tokens",
                "1,4",
                "-w",
                "0",
                "-n",
                "3");

    assertThat(run.expect(1).cases())
        .map(row -> row.path("wrong_elements").asInt())
        .containsExactly(0, 1);
    assertThat(run.stdout())
        .containsPattern("(?m)^ +4 .* WRONG ")
        .containsPattern(
            "rank 1 \\(.*\\): 1 of 1536 elements .* pass 2, token 2, column 0: expected");
  }
}

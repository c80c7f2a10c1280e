package dev.ranksum.collective.mpi;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Outcome;
import org.junit.jupiter.api.Test;

class MpiBackendIT {
  @Test
  void reducesEveryTypeWithEveryOperation() {
    Outcome run =
        Launch.ranks(3)
            .run("check", "--backend", "mpi", "-d", "all", "-o", "all", "--count", "101");

    assertThat(run.expect(0).cases())
        .hasSizeGreaterThanOrEqualTo(10 * 5 * 2)
        .allMatch(row -> row.path("status").asText().equals("pass"));
  }

  @Test
  void reducesInPlaceAMessageOfSeveralPieces() {
    Launch.ranks(2)
        .run("check", "--backend", "mpi", "-d", "half", "--count", "1048577", "--in-place")
        .expect(0);
  }

  @Test
  void refusesSeveralRanksInOneProcessAndLetsOtherBackEndsRun() {
    Outcome run =
        Launch.direct()
            .run(
                "layer",
                "-g",
                "2",
                "--share-gpus",
                "--backend",
                "mpi,ll",
                "--tokens",
                "1",
                "-n",
                "1");

    assertThat(run.expect(3).output()).contains("one rank in each process");
    assertThat(run.cases())
        .map(row -> row.path("status").asText())
        .containsExactly("error", "pass");
  }
}

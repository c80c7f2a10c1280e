package dev.ranksum.scenario.sweep;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Outcome;
import dev.ranksum.harness.Scratch;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Sweeps of correct back ends. */
class SweepIT {
  private static long checkedCalls(List<JsonNode> cases) {
    return cases.stream().mapToLong(row -> row.path("checked_calls").asLong()).sum();
  }

  private static List<JsonNode> ofKind(Outcome run, String kind) {
    return run.cases().stream().filter(row -> row.path("name").asText().startsWith(kind)).toList();
  }

  @Test
  void quickPassesWithFourRanks() {
    Outcome run = Launch.ranks(4).timeout(Duration.ofMinutes(15)).run("sweep").expect(0);
    assertThat(checkedCalls(run.cases())).isGreaterThan(2000);
    for (String kind : List.of("boundaries", "late", "gemm", "graph", "wrap", "recreate")) {
      assertThat(ofKind(run, kind)).anyMatch(row -> row.path("status").asText().equals("pass"));
    }
  }

  @Test
  void aProfileFileRunsOnSeveralBackEndsAndNodesAndEndsWithItsSoak() {
    Path profile =
        Scratch.file(
            "own.toml",
            """
            kinds = ["group", "streams"]
            types = ["bfloat16"]
            ops = ["sum"]
            algorithms = ["auto"]
            max_size = "4K"
            calls = 100
            """);
    Outcome run =
        Launch.ranks(4)
            .run(
                "sweep",
                "--profile",
                "" + profile,
                "--backend",
                "ll,mpi",
                "--nodes",
                "2",
                "--seed",
                "1")
            .expect(0);
    assertThat(ofKind(run, "group"))
        .extracting(row -> row.path("backend").asText())
        .contains("ll", "mpi");
    assertThat(ofKind(run, "train")).isEmpty();
    assertThat(checkedCalls(ofKind(run, "soak"))).isGreaterThanOrEqualTo(200);
  }
}

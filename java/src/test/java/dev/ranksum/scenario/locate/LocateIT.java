package dev.ranksum.scenario.locate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Outcome;
import dev.ranksum.harness.Running;
import dev.ranksum.report.NodeVerdict;
import dev.ranksum.report.ResultFile;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The search with real jobs, on one machine split into nodes. */
class LocateIT {
  private static final Map<String, String> FAULTS =
      Map.of(
          "HOSTNCCL_NODES", "node-0=wrong,node-2=crash,node-3=slow,node-5=init,node-6=hang",
          "HOSTNCCL_COUNT", "1024",
          "HOSTNCCL_MICROS", "200000");

  @Test
  void aLibraryThatFailsOnOneNodeInEachWayGetsJustThoseNamed() {
    Launch launch = Launch.ranks(8).timeout(Duration.ofMinutes(10));
    FAULTS.forEach(launch::env);
    // Only the planted delay is to count as slow, however busy this machine is.
    Outcome outcome =
        launch.run(
            "locate",
            "--nodes=8",
            "--device=host",
            "--backend=nccl:" + Installation.testLibrary("hostnccl"),
            "--job=bench --sizes 4K --placement out -n 1 --samples 3",
            "--max-slowdown=100000",
            "--parallel=2",
            "--max-risk=0.1",
            "--timeout=" + Launch.shortTimeoutSeconds());

    assertThat(outcome.expect(1).result().at("/node_verdicts/0/status").asText())
        .isEqualTo("wrong");
    List<NodeVerdict> nodes = ResultFile.read(outcome.out()).nodeVerdicts();
    assertThat(nodes.stream().map(node -> node.status().label()))
        .as("%s", outcome)
        .containsExactly("wrong", "pass", "hang", "slow", "pass", "error", "hang", "pass");
    assertThat(outcome.out().resolve("bad-nodes.txt"))
        .hasContent("node-0\nnode-2\nnode-3\nnode-5\nnode-6");
    assertThat(nodes.get(0).reason()).contains("is flipped", "point to its rank 0");
    assertThat(nodes.get(5).reason()).contains("told not to start");
    assertThat(outcome.stdout())
        .contains("round 2: ", "scontrol update NodeName=node-3 State=DRAIN");
    Running.run(FAULTS, "bash", "-c", nodes.get(0).reproducer()).expect(1);
  }
}

package dev.ranksum.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.harness.Outcome;
import dev.ranksum.harness.TestHosts;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Jobs from a hostfile, across two network namespaces with their own addresses and names. */
class TwoHostsIT {
  @AutoClose private final TestHosts hosts = TestHosts.start(2);

  @Test
  void checkPassesInTheTwoNodeContext() {
    Outcome outcome =
        hosts
            .launch(4, "# rack 1\r\nnode-a:2\r\n\r\nnode-b\r\nnode-b\r\n")
            .run("check", "--device", "host", "--count", "70001")
            .expect(0);

    assertThat(outcome.result().at("/environment/nodes").asInt()).isEqualTo(2);
    assertThat(outcome.result().path("environment").toString()).contains("node-a", "node-b");
    assertThat(outcome.stdout()).contains("rank: 3, nan_detected: 0 accuracy: 1.000000");
  }

  @Test
  void librarySettingsReachTheOtherHostButTheChoiceOfGpusDoesNot() {
    Outcome outcome =
        hosts
            .launch(1, "node-b\n")
            .main(ProbeRank.class)
            .env("NCCL_ALGO", "Ring,Tree")
            .env("CUDA_VISIBLE_DEVICES", "3")
            .run("print", "NCCL_ALGO", "CUDA_VISIBLE_DEVICES")
            .expect(0);

    assertThat(outcome.stdout().lines())
        .containsExactly("NCCL_ALGO=Ring,Tree", "CUDA_VISIBLE_DEVICES=null");
  }

  @Test
  void hostsWithNoCountShareTheRanks() {
    Outcome outcome = hosts.launch(2, "node-a\nnode-b\n").main(ProbeRank.class).run("host");

    assertThat(outcome.expect(0).stdout().lines()).containsExactlyInAnyOrder("node-a", "node-b");
  }
}

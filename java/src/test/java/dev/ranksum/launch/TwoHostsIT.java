package dev.ranksum.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.cli.Drill;
import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Outcome;
import dev.ranksum.harness.Running;
import dev.ranksum.harness.Scratch;
import dev.ranksum.harness.TestHosts;
import java.nio.file.Path;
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
  void unequalNodesAreRefused() {
    Outcome outcome = hosts.launch(3, "node-a:2\nnode-b:1\n").run("check", "--device", "host");

    assertThat(outcome.expect(3).message())
        .contains("unequal numbers of ranks: 2 on node-a, 1 on node-b", "the same number on each");
  }

  @Test
  void aRankKilledOnTheOtherHostIsNamedAndLeavesNothingThere() {
    try (Running job = Drill.start(hosts.launch(1), "loop", "--device", "host")) {
      job.awaitOutput(Drill.LOOPING);

      hosts.jvms(1).forEach(ProcessHandle::destroyForcibly);

      assertThat(job.await().expect(4).message()).contains("lost rank 1 (node-b)");
    }
    assertThat(hosts.shell(1, "ls /dev/shm").stdout()).isEmpty();
  }

  @Test
  void aRankThatNeverStartsOnTheOtherHostIsNamedAndItsNeighbourIsNot() {
    Path wrapper =
        Scratch.file("wrapper", "((OMPI_COMM_WORLD_RANK == 2)) && exec sleep 600; exec \"$@\"");
    // The hosts share their files but for /dev/shm, so heartbeats must cross the network.
    Outcome outcome =
        hosts
            .launch(3, "node-a:1\nnode-b:2\n")
            .env("TMPDIR", "/dev/shm")
            .env("RANKSUM_WRAPPER", "bash " + wrapper)
            .run("check", "--device", "host", "-T", "" + 2 * Launch.shortTimeoutSeconds());

    assertThat(outcome.expect(4).message()).contains("waiting for rank 2 (node-b): frozen");
    assertThat(outcome.output()).doesNotContain("heartbeat");
  }

  @Test
  void librarySettingsReachTheOtherHostButTheChoiceOfGpusDoesNot() {
    Outcome outcome =
        hosts
            .launch(1, "node-b\n")
            .main(ProbeRank.class)
            .env("NCCL_ALGO", "Ring,Tree")
            .env("OFI_NCCL_PROTOCOL", "RDMA")
            .env("SHARP_COLL_LOG_LEVEL", "3")
            .env("CUDA_VISIBLE_DEVICES", "3")
            .run(
                "print",
                "NCCL_ALGO",
                "OFI_NCCL_PROTOCOL",
                "SHARP_COLL_LOG_LEVEL",
                "CUDA_VISIBLE_DEVICES")
            .expect(0);

    assertThat(outcome.stdout().lines())
        .containsExactly(
            "NCCL_ALGO=Ring,Tree",
            "OFI_NCCL_PROTOCOL=RDMA",
            "SHARP_COLL_LOG_LEVEL=3",
            "CUDA_VISIBLE_DEVICES=null");
  }

  @Test
  void hostsWithNoCountShareTheRanks() {
    Outcome outcome = hosts.launch(2, "node-a\nnode-b\n").main(ProbeRank.class).run("host");

    assertThat(outcome.expect(0).stdout().lines()).containsExactlyInAnyOrder("node-a", "node-b");
  }
}

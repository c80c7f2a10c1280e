package dev.ranksum.scenario.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Outcome;
import dev.ranksum.harness.Running;
import dev.ranksum.harness.TestHosts;
import java.util.List;
import org.junit.jupiter.api.Test;

class DoctorIT {
  private static final String LIBRARY = "nccl:" + Installation.testLibrary("hostnccl");

  @Test
  void aFitAllocationPassesWithEveryLinkMeasured() {
    Outcome outcome =
        Launch.ranks(2).run("doctor", "-g", "2", "--nodes", "2", "--expect-ranks", "4").expect(0);
    assertThat(outcome.stdout()).contains("Open MPI", "latency, us", "bandwidth, GB/s");
    List<JsonNode> links = outcome.result().path("links").valueStream().toList();
    assertThat(links)
        .extracting(link -> link.path("from") + ">" + link.path("to"))
        .containsExactlyInAnyOrder(
            "0>0 1>1 2>2 3>3 0>1 1>0 2>3 3>2 0>2 2>0 1>3 3>1".split(" ", -1));
    assertThat(links).allMatch(link -> link.path("bandwidth_gbs").asDouble() > 0);
    assertThat(links).filteredOn(link -> link.path("latency_us").asDouble() > 0).hasSize(8);
    assertThat(outcome.cases())
        .filteredOn(each -> each.path("backend").asText().equals("ll"))
        .extracting(each -> each.path("name").asText() + ": " + each.path("checked_calls"))
        .containsExactly("all-reduce in each node: 24", "all-reduce across all ranks: 12");
  }

  @Test
  void aLibraryThatSumsWronglyIsCaughtInEachNodeAndAcrossAll() {
    Outcome outcome =
        faulty(Launch.ranks(4), "wrong")
            .env("HOSTNCCL_RANK", "1")
            .run(
                "doctor",
                "--device",
                "host",
                "--nodes",
                "2",
                "--backend",
                LIBRARY,
                "--min-bandwidth",
                "1e-9")
            .expect(1);
    List<JsonNode> wrong = outcome.cases().stream().filter(each -> each.has("failures")).toList();
    assertThat(wrong)
        .extracting(each -> each.findValuesAsText("culprit_rank").stream().distinct().toList())
        .containsExactly(List.of("1", "3"), List.of("1"));
    assertThat(outcome.result().findValuesAsText("reproducer"))
        .isNotEmpty()
        .allMatch(command -> command.contains("--min-bandwidth 1e-9"));
  }

  @Test
  void theHealthCheckSaysInOneLineWhetherALibraryCanMakeACommunicator() {
    String[] options = {"-np", "2", "--deadline", "150", "--device", "host", "--backend", LIBRARY};
    assertThat(faulty(healthCheck(), "init").run(options).expect(3).output().lines())
        .singleElement()
        .asString()
        .startsWith("ranksum: error: ")
        .contains("ncclCommInitRank");
    assertThat(healthCheck().run(options).expect(0).output().lines())
        .singleElement()
        .asString()
        .startsWith("ranksum: healthy: ")
        .contains("12 calls checked");
  }

  /** With an epilog's variables, which must not send mpirun to Slurm. */
  private static Launch healthCheck() {
    return Launch.under("bash", "-c", "exec \"${0%/*}/health-check\" \"$@\"")
        .env("SLURM_JOB_ID", "7")
        .env("SLURM_NTASKS", "64");
  }

  private static Launch faulty(Launch launch, String fault) {
    return launch.env("HOSTNCCL_FAULT", fault);
  }

  @Test
  void aJobOfAnotherSizeIsRefused() {
    assertThat(Launch.direct().run("doctor", "--expect-ranks", "8").expect(3).stderr())
        .contains("--expect-ranks is 8 but the job has 1");
  }

  @Test
  void aLimitThatIsNoNumberIsRefused() {
    assertThat(Launch.direct().run("doctor", "--min-bandwidth", "NaN").expect(2).stderr())
        .contains("--min-bandwidth takes a number from 0 up");
  }

  @Test
  void aFrozenRankIsNamed() {
    try (Running job = Launch.ranks(3).start("doctor", "--passes", "1000000", "-T", "10")) {
      job.awaitOutput("shared memory: pass");
      Running.signal(job.rank(2), "STOP");
      Outcome outcome = job.await().expect(4);
      assertThat(outcome.stderr()).contains("waiting for rank 2", "frozen");
      assertThat(outcome.result().findValues("culprit_rank"))
          .extracting(JsonNode::asInt)
          .containsExactly(2);
    }
  }

  @Test
  void aSlowedNodeIsNamedAfterARetest() {
    try (TestHosts hosts = TestHosts.start(3)) {
      hosts.slow(2, "4mbit");
      // The limits leave room for a busy machine: the slowed link carries 0.0005 GB/s.
      String limits = " --min-bandwidth 0.001 --slow-factor 1e6 --max-latency 1e6";
      Outcome outcome = hosts.launch(1).run(("doctor --device host" + limits).split(" ", -1));
      assertThat(outcome.expect(5).stdout())
          .contains("retest again, rank 0 (node-a) and rank 2 (node-c)", "node node-c is slow")
          .containsOnlyOnce("is slow");
    }
  }

  @Test
  void aCutLinkIsNamed() {
    try (TestHosts hosts = TestHosts.start(3)) {
      hosts.cut(1, 2);
      Outcome outcome = hosts.launch(1).run("doctor", "--device", "host", "-T", "20").expect(4);
      String finding = "the link between node-b and node-c is broken";
      assertThat(outcome.stderr()).containsOnlyOnce(finding);
      assertThat(outcome.result().toString()).contains(finding);
    }
  }
}

package dev.ranksum.launch;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ranksum.cli.Drill;
import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Outcome;
import dev.ranksum.harness.Running;
import dev.ranksum.harness.Scratch;
import dev.ranksum.report.Samples;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Jobs under torchrun, and jobs of one process. */
class WithoutMpiIT {
  @Test
  void oneProcessRunsItsRanksWhereNoMpiIsInstalled() {
    Installation.require("root, for a mount namespace", "unshare --mount true");
    String hide =
        """
        for file in /usr/lib/*-linux-gnu/libmpi{,ch}.so.*; do
          [[ ! -f $file ]] || mount --bind /dev/null "$file"
        done
        exec env -u MPI_HOME PATH=/usr/bin:/bin "$0" "$@"
        """;

    assertShape(Drill.start(withoutMpi(hide), "contract", "-g", "3").finish().expect(0), 3, 1);
    assertThat(withoutMpi(hide).run("check", "--backend", "mpi").expect(3).message())
        .contains("the mpi back end needs MPI");
    assertThat(withoutMpi(hide).launcherOptions("-np", "2").run("check").expect(3).message())
        .contains("no Open MPI or MPICH", "torchrun", "-g N");
  }

  @Test
  void checkAndThenASweepMeetInOneStore() {
    String profile = Samples.stored("profiles/short-night.toml").toString();
    String checkFirst = "\"$0\" check --device host --count 1001 && exec \"$0\" \"$@\"";
    Outcome outcome =
        torchrun("--standalone", "--nproc-per-node=2", "--no-python", "bash", "-c", checkFirst)
            .run("sweep", "--profile", profile);

    assertThat(outcome.expect(0).stdout()).containsOnlyOnce("rank: 1, nan_detected: 0");
    assertShape(outcome, 2, 1);
  }

  @Test
  void twoAgentsAreTwoNodesOnWhichLlNeedsItsSockets() throws IOException {
    String port = "--master-port=" + freePort();
    Path out = Scratch.directory();
    String library = "nccl:" + Installation.testLibrary("hostnccl");
    String thenLl = "RANKSUM_LL_SOCKETS=1 \"$0\" \"$@\" && exec \"$0\" check --device host";
    List<Running> agents = new ArrayList<>();
    for (int node = 0; node < 2; node++) {
      agents.add(
          torchrun(
                  "--nnodes=2",
                  "--node-rank=" + node,
                  "--master-addr=127.0.0.1",
                  port,
                  "--nproc-per-node=2",
                  "--no-python",
                  "bash",
                  "-c",
                  thenLl)
              .start(
                  "check",
                  "--device=host",
                  "--count=1001",
                  "--backend=ll," + library,
                  "--out",
                  out.toString()));
    }
    Outcome outcome = agents.stream().map(Running::finish).toList().getFirst();

    assertShape(outcome, 4, 2);
    assertThat(outcome.status()).isEqualTo("pass");
    assertThat(outcome.expect(1).message()).contains("ll between nodes needs MPI");
  }

  @Test
  void aKilledRankIsNamedAndItsReproducerIsTorchruns() {
    Launch launch = torchrun("--standalone", "--nproc-per-node=2", "--no-python");
    try (Running job = Drill.start(launch, "loop")) {
      job.awaitOutput(Drill.LOOPING);
      job.rank(0).destroyForcibly();
      Outcome outcome = job.await().expect(1);

      assertThat(outcome.message()).contains("lost rank 0");
      assertThat(outcome.status()).isEqualTo("hang");
      assertThat(outcome.cases().getLast().at("/failures/0/reproducer").asText())
          .contains("torchrun --standalone --nproc-per-node=2 --no-python /");
    }
  }

  @Test
  void theStoreTellsWhichRankNeverJoined() {
    Path wrapper = Scratch.file("wrapper", "((RANK)) && exec sleep 600; exec \"$@\"");
    Outcome outcome =
        torchrun("--standalone", "--nproc-per-node=2", "--no-python")
            .env("RANKSUM_WRAPPER", "bash " + wrapper)
            .run("check", "-T", "" + Launch.shortTimeoutSeconds());

    assertThat(outcome.expect(1).message()).contains("waiting for rank 1: frozen");
    assertThat(outcome.status()).isEqualTo("hang");
  }

  private static Launch withoutMpi(String hide) {
    return Launch.under("unshare", "--mount", "bash", "-c", hide);
  }

  private static Launch torchrun(String... options) {
    Path torchrun = Installation.tool("python/bin/torchrun");
    Installation.require("PyTorch", "[[ -x '" + torchrun + "' ]]");
    List<String> words = new ArrayList<>(List.of(torchrun.toString()));
    words.addAll(List.of(options));
    return Launch.under(words.toArray(String[]::new));
  }

  private static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }

  private static void assertShape(Outcome outcome, int ranks, int nodes) {
    JsonNode environment = outcome.result().path("environment");
    assertThat(environment.path("mpi_binding").asText()).as("%s", outcome).isEqualTo("none");
    assertThat(environment.path("ranks").asInt()).isEqualTo(ranks);
    assertThat(environment.path("nodes").asInt()).isEqualTo(nodes);
  }
}

package dev.ranksum.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Outcome;
import dev.ranksum.harness.Running;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Jobs that must pass. */
class JobIT {
  @ParameterizedTest
  @CsvSource({"java, 3, 1", "ffm, 3, 1", "java, 2, 2", "ffm, 2, 2"})
  void bothBindingsKeepTheContractOfRanks(String binding, int processes, int perProcess) {
    if (binding.equals("java")) {
      String probe = "${MPI_HOME:+$MPI_HOME/bin/}ompi_info | grep 'Java bindings: yes'";
      Installation.require("Open MPI's Java library", probe);
    }
    Launch launch = Launch.ranks(processes).env("RANKSUM_MPI_BINDING", binding);

    Outcome outcome = Drill.start(launch, "contract", "-g", "" + perProcess).finish().expect(0);

    JsonNode environment = outcome.result().path("environment");
    assertThat(environment.path("mpi_binding").asText()).isEqualTo(binding);
    assertThat(environment.path("ranks").asInt()).isEqualTo(processes * perProcess);
  }

  @Test
  void oneJvmDrivesSeveralRanksWithNoMpirunAndWritesANewDirectory() throws IOException {
    Outcome outcome =
        Launch.direct()
            .commonOptions(false)
            .run("check", "-g", "3", "--count", "1001", "--device", "host", "--seed", "7")
            .expect(0);

    assertThat(outcome.stdout().lines().filter(line -> line.startsWith("rank: ")))
        .containsExactly(
            "rank: 0, nan_detected: 0 accuracy: 1.000000",
            "rank: 1, nan_detected: 0 accuracy: 1.000000",
            "rank: 2, nan_detected: 0 accuracy: 1.000000");
    assertThat(outcome.stdout()).contains("seed 7");
    try (var runs = Files.list(outcome.out().resolve("results"))) {
      assertThat(runs).singleElement().matches(run -> Files.exists(run.resolve("result.json")));
    }
  }

  @Test
  void theResultIsIncompleteUntilTheEndAndStrangersOnTheSocketChangeNothing() throws IOException {
    try (Running job = Drill.start(Launch.ranks(2).env("NCCL_PROTO", "LL"), "loop")) {
      job.awaitOutput(Drill.LOOPING);
      assertThat(Files.readString(job.out().resolve("result.json")))
          .containsPattern("\"status\": \"incomplete\"");

      for (int port : bootstrapPorts(job)) {
        assertDropped(port, "GET / HTTP/1.1\r\n\r\n".repeat(20).getBytes(UTF_8));
        assertDropped(port, new byte[200]);
      }
      Files.createFile(job.out().resolve(Drill.STOP_FILE));

      Outcome outcome = job.await().expect(0);
      assertThat(outcome.stderr()).doesNotContain("ranksum: ");
      assertThat(outcome.status()).isEqualTo("pass");
      assertThat(outcome.result().at("/environment/variables/NCCL_PROTO").asText()).isEqualTo("LL");
    }
  }

  /** What the JVMs of this job listen on; MPI's shared-memory transport listens on nothing. */
  private static List<Integer> bootstrapPorts(Running job) {
    Installation.require("iproute2", "command -v ss");
    String sockets = Running.run(Map.of(), "ss", "-Hltnp").expect(0).stdout();
    String owners = "pid=(" + job.rank(0).pid() + "|" + job.rank(1).pid() + "),";
    List<Integer> ports =
        Pattern.compile("127\\.0\\.0\\.1]?:(\\d+) .*" + owners)
            .matcher(sockets)
            .results()
            .map(match -> Integer.parseInt(match.group(1)))
            .toList();
    assertThat(ports).as("loopback ports of rank 0 and its deputy in%n%s", sockets).hasSize(2);
    return ports;
  }

  private static void assertDropped(int port, byte[] garbage) throws IOException {
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
      socket.setSoTimeout(60_000);
      socket.getOutputStream().write(garbage);
      assertThat(socket.getInputStream().readAllBytes()).hasSizeLessThanOrEqualTo(64);
    } catch (SocketException closedWithBytesUnread) {
      assertThat(closedWithBytesUnread).hasMessageContaining("reset");
    }
  }
}

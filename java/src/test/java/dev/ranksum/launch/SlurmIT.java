package dev.ranksum.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Outcome;
import dev.ranksum.harness.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The batch scripts, unedited, in a real Slurm. */
class SlurmIT {
  @AutoClose private static SlurmCluster slurm;

  private final Path results = Scratch.directory();

  @BeforeAll
  static void startSlurm() throws IOException {
    slurm = new SlurmCluster();
  }

  @ParameterizedTest
  @CsvSource({
    "one-node.sbatch, mpirun, 2, 1",
    "one-node.sbatch, srun, 2, 1",
    "two-nodes.sbatch, mpirun, 1, 2",
    "two-nodes.sbatch, srun, 1, 2"
  })
  void checkPasses(String script, String starter, int perNode, int nodes) throws IOException {
    Path setup = Scratch.file("site.sh", "export NCCL_DEBUG=from-the-site\r\n");
    String arguments = "--results %s --setup %s --starter %s --device host --count 1000";

    slurm
        .submit(
            "--ntasks-per-node=" + perNode, script, arguments.formatted(results, setup, starter))
        .expect(0);

    JsonNode result = resultOf("");
    assertThat(result.path("status").asText()).isEqualTo("pass");
    assertThat(result.at("/environment/ranks").asInt()).isEqualTo(2);
    assertThat(result.at("/environment/nodes").asInt()).isEqualTo(nodes);
    assertThat(result.path("environment").toString()).contains("from-the-site");
  }

  @Test
  void aNodeWithNoDriverDoesNotPassOnItsCpu() {
    assumeTrue(Installation.device().equals("host"), "needs a machine with no GPU");
    String arguments = "--home '%s' --results %s".formatted(Installation.home(), results);

    Outcome outcome = slurm.submit("--ntasks-per-node=2", "one-node.sbatch", arguments);

    assertThat(outcome.expect(3).stdout()).contains("node-a", "driver");
  }

  @Test
  void aSetUpFileThatFailsIsNotAWrongResult() {
    Path setup = Scratch.file("site.sh", "exit 1\n");

    Outcome outcome = slurm.submit("", "one-node.sbatch", "--setup " + setup);

    assertThat(outcome.expect(3).stdout()).contains("the set-up file ended the job on node-a");
  }

  private JsonNode resultOf(String step) throws IOException {
    try (Stream<Path> files = Files.walk(results)) {
      Path file =
          files.filter(f -> f.toString().endsWith(step + "/result.json")).findAny().orElseThrow();
      return new ObjectMapper().readTree(file.toFile());
    }
  }
}

package dev.ranksum.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Outcome;
import dev.ranksum.harness.Scratch;
import dev.ranksum.report.Samples;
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

    JsonNode result = onlyResult();
    assertThat(result.path("status").asText()).isEqualTo("pass");
    assertThat(result.at("/environment/ranks").asInt()).isEqualTo(2);
    assertThat(result.at("/environment/nodes").asInt()).isEqualTo(nodes);
    assertThat(result.path("environment").toString()).contains("from-the-site");
  }

  @Test
  void srunStartsMpichThroughPmi2() throws IOException {
    Installation.require("Debian's MPICH", "hash mpiexec.mpich");
    // The hosts share a kernel, which UCX takes to mean that they share memory.
    Path setup = Scratch.file("site.sh", "export UCX_TLS=tcp,self");
    String arguments =
        "--results %s --setup %s --starter srun --mpirun-arg --mpi=pmi2 --device host --count 1000";
    slurm
        .submit("--ntasks-per-node=1", "two-nodes.sbatch", arguments.formatted(results, setup))
        .expect(0);

    assertThat(onlyResult().at("/environment/nodes").asInt()).isEqualTo(2);
    assertThat(onlyResult().at("/environment/versions/mpi").asText()).startsWith("MPICH");
  }

  @Test
  void srunStartsAProgramInPlaceOfNcclTests() {
    String command =
        "srun --mpi=pmix -N2 --ntasks-per-node=1 '%s/launch/nccl-tests/all_gather_perf' -b 1000 -e 1000 -n 1 --device host --backend mpi --out %s";
    assertThat(slurm.ask(command.formatted(Installation.home(), results)))
        .containsPattern("\\n +992 +124 +float +none +-1 ")
        .contains("on     node-b", "# Out of bounds values : 0 OK");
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

  @Test
  void aStoppedNightResumesAndTheNextNamesAFaultyLibraryFirst() {
    Path page = results.resolve("report.html");
    String slow = setUp("HOSTNCCL_FAULT=slow HOSTNCCL_TYPE=6 HOSTNCCL_MICROS=9000000");
    String signalInSweep =
        "until grep -qs began %s/*/sweep-*/journal.jsonl; do queued; done; scancel --batch --signal=TERM $job";

    night(slow, signalInSweep.formatted(results)).expect(3);
    assertThat(page).content().contains("<h1>Did not finish</h1>");

    assertThat(night("--resume", "").expect(0).stdout())
        .contains("Resuming")
        .doesNotContain("doctor:");
    assertThat(page).content().contains("<h1>Passed, but speed was not judged</h1>");

    night("--starter srun " + setUp("HOSTNCCL_FAULT=wrong HOSTNCCL_RANK=1 HOSTNCCL_TYPE=6"), "")
        .expect(1);
    assertThat(page)
        .content()
        .containsSubsequence(
            "<h1>Wrong results: nccl:",
            "rank 1 (node-a)",
            "is flipped",
            "--seed",
            "New; last passed",
            "id=\"grid\"");
  }

  private static String setUp(String variables) {
    return "--setup " + Scratch.file("site.sh", "export " + variables);
  }

  private Outcome night(String options, String meanwhile) {
    // Timings on a busy machine are no test.
    Path thresholds = Scratch.file("limits.toml", "max_slowdown_percent = 1e12");
    String arguments =
        "--device host --results %s --backend 'nccl:%s' --profile '%s' --thresholds %s --bench-options '-b 8 -e 8 -n 2' %s"
            .formatted(
                results,
                Installation.testLibrary("hostnccl"),
                Samples.stored("profiles/short-night.toml"),
                thresholds,
                options);
    return slurm.submit("--ntasks-per-node=2", "nightly.sbatch", arguments, meanwhile);
  }

  private JsonNode onlyResult() throws IOException {
    try (Stream<Path> files = Files.walk(results)) {
      Path file = files.filter(f -> f.endsWith("result.json")).findAny().orElseThrow();
      return new ObjectMapper().readTree(file.toFile());
    }
  }
}

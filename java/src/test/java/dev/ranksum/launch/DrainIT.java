package dev.ranksum.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.harness.Outcome;
import dev.ranksum.harness.Scratch;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** {@code locate --drain} from a batch script, in a private Slurm of four hosts. */
class DrainIT {
  @Test
  void theNodeThatCannotStartARankEndsUpDrained() throws IOException {
    // A rank that is given another host's name fails too, and would be named.
    Path wrapper =
        Scratch.file(
            "broken.sh",
            """
            here=$(</proc/sys/kernel/hostname)
            [[ -z $RANKSUM_NODE || ($RANKSUM_NODE == "$here" && $here != node-c) ]] && exec "$@"
            exit 3
            """);
    Path setup = Scratch.file("site.sh", "export RANKSUM_WRAPPER='bash " + wrapper + "'");
    Path out = Scratch.directory();
    try (SlurmCluster slurm = new SlurmCluster(4)) {
      Outcome outcome =
          slurm.submit(
              "--nodes=4 --ntasks-per-node=1",
              "two-nodes.sbatch",
              "--setup %s locate --drain --max-risk 0.1 --device host --backend mpi --job 'check --count 64' --out %s"
                  .formatted(setup, out));
      assertThat(outcome.expect(3).stdout()).contains("Drained node-c", "3 nodes passed, 1 error");
      assertThat(out.resolve("bad-nodes.txt")).hasContent("node-c");
      assertThat(out.resolve("search.json")).content().contains("\"switches\":[\"leaf\"]");
      assertThat(slurm.ask("sinfo --noheader --Node --states=drain --format='%N %E'").strip())
          .isEqualTo("node-c ranksum: error, see " + out);
    }
  }
}

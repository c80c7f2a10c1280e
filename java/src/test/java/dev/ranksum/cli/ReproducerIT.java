package dev.ranksum.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Outcome;
import dev.ranksum.harness.Running;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A failure's command, run as it stands, fails in the same way. */
class ReproducerIT {
  @Test
  void aLimitOfDoctorAndTheSettingsAroundItAreRepeated() {
    Outcome outcome =
        Launch.ranks(2)
            .mpirunArgs("--mca", "mpi_yield_when_idle", "1")
            .env("NCCL_PROTO", "LL")
            .run("doctor", "--min-bandwidth", "1e6", "-T90")
            .expect(5);
    String command = reproducerOf(outcome);

    assertThat(command).contains("NCCL_PROTO=LL ", "mpi_yield_when_idle", "--timeout 90");
    Running.run(Map.of(), "bash", "-c", command).expect(5);
  }

  @Test
  void aNarrowedBenchDropsTheRangeThatItReplacesAndKeepsTheRest() {
    Map<String, String> fault = Map.of("HOSTNCCL_FAULT", "wrong", "HOSTNCCL_RANK", "1");
    Launch launch = Launch.ranks(2);
    fault.forEach(launch::env);
    String backend = "nccl:" + Installation.testLibrary("hostnccl");
    Outcome outcome =
        launch.run(
            "bench", "--device", "host", "--backend", backend, "-b1K", "-e2K", "-f2", "-w3", "-n2");
    String command = reproducerOf(outcome.expect(1));

    assertThat(command).contains("--warmup_iters").doesNotContain("--minbytes", "--out ");
    Running.run(fault, "bash", "-c", command).expect(1);
  }

  private static String reproducerOf(Outcome outcome) {
    return outcome.result().findValues("reproducer").getFirst().asText();
  }
}

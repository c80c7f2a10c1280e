package dev.ranksum.scenario.frame;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.data.Status;
import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Outcome;
import dev.ranksum.harness.Running;
import dev.ranksum.harness.Scratch;
import dev.ranksum.report.EarlierRuns;
import dev.ranksum.report.ReportFormat;
import dev.ranksum.report.ResultFile;
import dev.ranksum.report.Samples;
import dev.ranksum.report.history.Archive;
import dev.ranksum.report.history.StoredRun;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What becomes of a directory that is given as {@code --out} more than once. */
class ReusedOutIT {
  private final Path out = Scratch.directory();

  private void leaveAPass() throws IOException {
    Samples.save(Samples.run("sweep", "2026-03-01T22:00:00Z", Samples.timed("ll", 8, 1)), out);
    Files.writeString(ReportFormat.JUNIT.in(out), "all green");
  }

  private List<Status> earlierRuns() {
    return Archive.scan(List.of(out.resolve(EarlierRuns.DIRECTORY))).runs().stream()
        .map(StoredRun::outcome)
        .toList();
  }

  private String[] sweep() {
    return new String[] {
      "sweep", "--out", "" + out, "--resume", "--case", "train,type=float,op=sum,count=8,calls=2"
    };
  }

  @Test
  void aJobThatIsRefusedOrDiesAtOnceLeavesNoPassAndLosesNone() throws IOException {
    List<Launch> failing =
        List.of(
            Launch.direct().launcherOptions("-np", "none"),
            Launch.ranks(2).env("MPI_HOME", "" + Scratch.directory()),
            Launch.direct().env("RANKSUM_JAVA_OPTS", "-XX:NoSuchOption"),
            Launch.direct().launcherOptions("swep"));
    for (Launch launch : failing) {
      leaveAPass();

      assertThat(launch.run(sweep()).exitCode()).isIn(2, 3);

      assertThat(ResultFile.read(out).status()).isEqualTo(Status.INCOMPLETE);
      assertThat(ReportFormat.JUNIT.in(out)).doesNotExist();
    }
    assertThat(earlierRuns()).hasSize(failing.size()).containsOnly(Status.PASS);
  }

  @Test
  void aFinishedSweepRunsAfreshAndASecondJobIsKeptOutUntilTheFirstIsKilled() throws IOException {
    leaveAPass();
    Files.createFile(out.resolve(EarlierRuns.FINISHED_FILE));
    Launch launch = Launch.direct().env("OFI_NCCL_PROTOCOL", "RDMA").env("SHARP_TOKEN", "x");

    Outcome afresh = launch.run(sweep()).expect(0);
    assertThat(afresh.stdout()).contains("PASS: 1 case passed; 2 calls checked\n");
    assertThat(ResultFile.read(out).environment().variables())
        .containsEntry("OFI_NCCL_PROTOCOL", "RDMA")
        .doesNotContainKeys("SHARP_TOKEN", "OMPI_MCA_ess_singleton_isolated");

    try (Running first =
        launch.start("sweep", "--out", "" + out, "--profile", "soak", "--duration", "1h")) {
      first.awaitOutput("# ranksum sweep");
      ProcessHandle jvm =
          first
              .handle()
              .descendants()
              .filter(child -> child.info().command().orElse("").endsWith("/java"))
              .findFirst()
              .orElseThrow();
      Running.signal(jvm, "STOP");
      assertThat(launch.run("check", "--out", "" + out).expect(3).message())
          .contains("is still running (process " + jvm.pid());
      jvm.destroyForcibly();
      first.await();
    }
    assertThat(
            launch
                .env("NCCL_ALGO", "Tree")
                .run("sweep", "--out", "" + out, "--profile", "soak", "--resume")
                .expect(2)
                .message())
        .contains("it had NCCL_ALGO unset, not Tree");
    assertThat(earlierRuns()).containsExactly(Status.PASS, Status.PASS);
  }
}

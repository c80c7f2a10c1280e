package dev.ranksum.scenario.nightly;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.data.Status;
import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Scratch;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.ResultFile;
import dev.ranksum.report.Samples;
import dev.ranksum.report.history.Archive;
import dev.ranksum.report.history.StoredRun;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A night of real jobs, and the commands that read it in the morning. */
class NightlyIT {
  private final Path root = Scratch.directory();

  @Test
  void aLibrarysCrashIsRecordedAgainstItsCaseAndTheNightGoesOn() {
    String library = "nccl:" + Installation.testLibrary("hostnccl");

    Launch.ranks(2)
        .env("HOSTNCCL_FAULT", "crash")
        .env("HOSTNCCL_RANK", "0")
        .env("HOSTNCCL_TYPE", "6")
        .run(
            "nightly",
            "--device",
            "host",
            "--results",
            root.toString(),
            "--backend",
            library,
            "--profile",
            Samples.stored("profiles/short-night.toml").toString(),
            "--collective",
            "all_reduce,broadcast",
            "--bench-options",
            "-b 8 -e 8 -n 2")
        .expect(4);

    List<StoredRun> steps = Archive.nights(root).runs().getFirst().steps();
    assertThat(steps)
        .extracting(step -> step.summary().command())
        .containsExactly("doctor", "sweep", "bench");
    List<CaseResult> swept = ResultFile.read(steps.get(1).file()).cases();
    assertThat(swept.stream().filter(CaseResult::failed))
        .first()
        .matches(each -> library.equals(each.backend()) && "half".equals(each.type()))
        .matches(each -> each.explanation().contains("lost rank 0"));
    assertThat(swept).anyMatch(each -> each.status() == Status.PASS && "float".equals(each.type()));
    assertThat(steps.getLast().outcome()).isEqualTo(Status.PASS);
    assertThat(ResultFile.read(steps.getLast().file()).cases())
        .extracting(CaseResult::collective)
        .containsOnly("all_reduce", "broadcast");
    assertThat(Launch.direct().run("report", root.toString()).expect(0).stdout())
        .startsWith("Hang or lost rank: nccl:");
  }

  @Test
  void aBadOptionOfBenchIsRefusedBeforeTheNightStarts() {
    assertThat(
            Launch.ranks(2)
                .run("nightly", "--results", root.toString(), "--bench-options", "-b 12Q")
                .expect(2)
                .stderr())
        .contains("--bench-options", "12Q");
    assertThat(root).isEmptyDirectory();
  }

  @Test
  void compareExitsWith5OnARegressionFromAnNcclTestsLog() {
    Path log = Samples.stored("nccl-tests/current.log");
    Path slower = Scratch.file("new.log", Samples.text(log).replace("110.00", "150.00"));

    assertThat(
            Launch.direct()
                .run("compare", log.toString(), slower.toString(), "--junit")
                .expect(5)
                .stdout())
        .containsPattern("SLOWER +110 +150 +\\+36.4% +bench nccl: float sum, 1 MiB, in place")
        .contains("SLOW: 3 same, 1 slower");
  }
}

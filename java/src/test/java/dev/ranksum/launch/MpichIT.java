package dev.ranksum.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.cli.Drill;
import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Outcome;
import dev.ranksum.harness.Running;
import dev.ranksum.harness.Scratch;
import dev.ranksum.harness.TestHosts;
import dev.ranksum.report.Samples;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Jobs under each MPICH, and under MPI 5's binary interface. */
class MpichIT {
  enum Build {
    DEBIAN("MPICH \\d.*\\d"),
    CONDA("MPICH 5.*\\d"),
    STANDARD_ABI("MPICH 5.* \\(MPI 5 ABI\\)");

    final String version;

    Build(String version) {
      this.version = version;
    }

    Path prefix() {
      Path prefix = this == DEBIAN ? Path.of("/usr") : Installation.tool("mpich5");
      Installation.require("MPICH in " + prefix, "[[ -x '" + prefix + "/bin/mpiexec.hydra' ]]");
      return prefix;
    }

    /** For a launch with -np. */
    Launch chosenIn(Launch launch) {
      if (this == STANDARD_ABI) {
        launch.env("RANKSUM_LIBMPI", prefix() + "/lib/libmpi_abi.so.1");
      }
      return launch.env("MPI_HOME", prefix().toString()).env("RANKSUM_STARTER", "mpiexec");
    }

    void assertRan(Outcome outcome) {
      assertThat(outcome.result().at("/environment/versions/mpi").asText()).matches(version);
    }
  }

  @ParameterizedTest
  @EnumSource
  void theContractOfRanksHolds(Build build) {
    build.assertRan(Drill.start(build.chosenIn(Launch.ranks(3)), "contract").finish().expect(0));
  }

  @ParameterizedTest
  @EnumSource(names = {"DEBIAN", "CONDA"})
  void aSweepPassesUnderMpiexecWithNothingToSayWhichMpiItIs(Build build) {
    String profile = Samples.stored("profiles/short-night.toml").toString();
    Outcome outcome =
        Launch.under(build.prefix() + "/bin/mpiexec.hydra", "-n", "2")
            .run("sweep", "--profile", profile, "--backend", "ll,mpi");

    build.assertRan(outcome.expect(0));
  }

  @ParameterizedTest
  @EnumSource(names = {"DEBIAN", "CONDA"})
  void checkPassesAcrossTwoHosts(Build build) {
    try (TestHosts hosts = TestHosts.start(2)) {
      // The hosts share a kernel, which UCX takes to mean that they share memory.
      Outcome outcome =
          build
              .chosenIn(hosts.launchWithHydra(2, "node-a\nnode-b slots=1\n"))
              .env("UCX_TLS", "tcp,self")
              .run("check", "--device", "host", "--count", "70001", "--backend", "ll,mpi");

      build.assertRan(outcome.expect(0));
      assertThat(outcome.result().at("/environment/nodes").asInt()).isEqualTo(2);
    }
  }

  /** Of four ranks, one sends to another that never sends back, and MPICH 4.0 cannot end so. */
  @Test
  void aJobOverUcxsTcpEnds() {
    Build.DEBIAN
        .chosenIn(Launch.ranks(4))
        .env("UCX_TLS", "tcp,self")
        .run("check", "--device", "host", "--count", "100", "--backend", "mpi")
        .expect(0);
  }

  @Test
  void theVerdictOfAnotherHostOutranksTheStartersStatus() {
    try (TestHosts hosts = TestHosts.start(2)) {
      Launch launch =
          Build.DEBIAN.chosenIn(hosts.launchWithHydra(1, "node-b\n")).main(ProbeRank.class);
      // The hosts share their files but for /dev/shm.
      Outcome outcome = launch.env("TMPDIR", "/dev/shm").run("verdict", "1", "4");

      assertThat(outcome.expect(1).output()).doesNotContain("ranksum-verdict");
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"DEBIAN", "CONDA"})
  void aKilledRankIsNamedAndAnEarlierWrongResultStillCounts(Build build) {
    Launch launch = build.chosenIn(Launch.ranks(2)).env("TMPDIR", Scratch.directory().toString());
    try (Running job = Drill.start(launch, "loop", "--wrong-first")) {
      job.awaitOutput(Drill.LOOPING);
      job.rank(1).destroyForcibly();
      Outcome outcome = job.await().expect(1);

      assertThat(outcome.message()).contains("lost rank 1");
      assertThat(outcome.cases().getLast().at("/failures/0/reproducer").asText())
          .contains("RANKSUM_STARTER=mpiexec", "MPI_HOME=" + build.prefix());
    }
  }
}

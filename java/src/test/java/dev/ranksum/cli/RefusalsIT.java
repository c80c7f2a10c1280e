package dev.ranksum.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Outcome;
import dev.ranksum.harness.Scratch;
import dev.ranksum.job.LaunchVariables;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Jobs that cannot start. Each gets one message, with the rank, host, cause and remedy. */
class RefusalsIT {
  private static final String RANK_0 = "rank 0 (" + LaunchVariables.host() + ")";
  private static final String RANK_1 = "rank 1 (" + LaunchVariables.host() + ")";

  @Test
  void aBadOptionIsPrintedOnce() {
    Outcome outcome = Launch.ranks(3).run("check", "--cuont", "5").expect(2);

    assertThat(outcome.stderr())
        .contains(RANK_0, "unknown option '--cuont'", "--count", "ranksum check --help")
        .hasLineCount(1);
    assertThat(outcome.out()).doesNotExist();
  }

  @Test
  void ranksWithDifferentOptionsAreRefused() {
    Outcome outcome = besideRankZero().run("check", "--count", "6", "--device", "host");

    assertThat(outcome.expect(3).message())
        .contains(RANK_1, "different options", "--count 6", "--count 5", "the same command line");
  }

  @Test
  void aBadOptionOnOneRankDoesNotLeaveTheOthersWaiting() {
    Outcome outcome = besideRankZero().run("check", "--count", "many");

    assertThat(outcome.expect(2).message()).contains(RANK_1, "--count", "'many'");
  }

  @Test
  void nodesMustBeEqual() {
    Outcome outcome = Launch.ranks(1).run("check", "-g", "3", "--nodes", "2");

    assertThat(outcome.expect(2).message()).contains("cannot split 3 ranks into equal nodes");
  }

  @ParameterizedTest
  @CsvSource({"PMI_SIZE, PMI_RANK", "WORLD_SIZE, RANK"})
  void oneOfSeveralProcessesDoesNotPassAlone(String size, String rank) {
    Outcome outcome = Launch.direct().env(size, "8").env(rank, "0").run("check");

    assertThat(outcome.expect(3).message()).contains("started 8 processes", "the job sees 1");
    assertThat(outcome.status()).isEqualTo("error");
  }

  @Test
  void aBrokenDriverIsAnErrorAndNeverTheCpu() {
    Outcome outcome =
        Launch.ranks(2).env("LD_LIBRARY_PATH", brokenDriver()).run("check", "--device", "auto");

    assertThat(outcome.expect(3).message()).contains(RANK_0 + " and rank 1", "libcuda.so.1");
    assertThat(outcome.status()).isEqualTo("error");
  }

  @Test
  void tooLittleSharedMemoryIsNamed() {
    // The limit on a file's size holds for shared memory too, so MPI is kept off its own.
    Outcome outcome =
        Launch.ranks(2)
            .env("RANKSUM_WRAPPER", "prlimit --fsize=1000000")
            .env("OMPI_MCA_btl", "self,tcp")
            .env("OMPI_MCA_btl_tcp_if_include", "lo")
            .run("check", "--device", "host");

    assertThat(outcome.expect(3).message()).contains(RANK_0, "too little shared memory", "Use");
    assertThat(outcome.status()).isEqualTo("error");
  }

  @Test
  void aFullDevShmIsNamedBeforeMpiAborts() {
    String small = "mount -t tmpfs -o size=16k tmpfs /dev/shm";
    Installation.require("root, for a mount namespace", "unshare --mount " + small);

    Outcome outcome =
        Launch.under("unshare", "--mount", "bash", "-c", small + " && exec \"$0\" \"$@\"")
            .launcherOptions("-np", "2")
            .run("check");

    assertThat(outcome.expect(3).stderr())
        .contains(
            LaunchVariables.host(), "too little shared memory: /dev/shm has 16 KiB", "--shm-size")
        .hasLineCount(1);
  }

  @Test
  void tooLittleDeviceMemoryIsNamed() {
    Outcome outcome = Launch.ranks(2).run("check", "--count", "1024G");

    assertThat(outcome.expect(3).message()).contains(RANK_0, "memory");
    assertThat(outcome.status()).isEqualTo("error");
  }

  @Test
  void peersThatCannotMapEachOtherAreNamed() {
    String ownProcesses = "unshare --pid --fork --mount-proc --kill-child";
    Installation.require("root, for PID namespaces", ownProcesses + " true");

    Outcome outcome =
        Launch.ranks(2)
            .env("RANKSUM_WRAPPER", ownProcesses)
            .env("OMPI_MCA_btl", "self,tcp")
            .env("OMPI_MCA_btl_tcp_if_include", "lo")
            .run("check", "--device", "host");

    assertThat(outcome.expect(3).message())
        .contains(RANK_0, "the memory of " + RANK_1, "cannot map", "PID namespace");
  }

  @Test
  void aDirectoryThatCannotBeWrittenStopsTheJobAtOnce() {
    Path out = Scratch.file("file", "").resolve("out");

    Outcome outcome = Launch.ranks(2).run("check", "--out", out.toString());

    assertThat(outcome.exitCode()).isIn(2, 3);
    assertThat(outcome.message()).contains(out.toString());
    assertThat(outcome.stdout()).doesNotContain("accuracy");
  }

  private static String brokenDriver() {
    return Scratch.file("libcuda.so.1", "not a library").getParent().toString();
  }

  /** The job's second rank, where the first runs {@code check --count 5}. */
  private static Launch besideRankZero() {
    List<String> words = new ArrayList<>(List.of("mpirun", "--oversubscribe", "-np", "1"));
    words.add(Installation.launcher().toString());
    words.addAll(List.of("check", "--count", "5", "--device", "host", ":", "-np", "1"));
    return Launch.under(words.toArray(String[]::new)).commonOptions(false);
  }
}

package dev.ranksum.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Outcome;
import dev.ranksum.harness.Running;
import dev.ranksum.harness.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Test;

/** When the launcher starts and stops MPS, seen through stand-ins for NVIDIA's two programs. */
class MpsIT {
  private static final String CONTROL =
      """
      if [[ $1 == -d ]]; then request=start; else read -r request; fi
      [[ $request == start_server* ]] || echo "$request $CUDA_MPS_PIPE_DIRECTORY" >>"${0%/*}/log"
      """;

  private final Path programs = Scratch.directory();

  @Test
  void ranksOnTheOnlyGpuShareItUnderAPrivateDaemon() throws IOException {
    Outcome outcome =
        withGpus(1, Launch.ranks(2)).run("print", "CUDA_MPS_PIPE_DIRECTORY", "RANKSUM_SHARE_GPUS");

    assertThat(outcome.expect(0).stdout())
        .contains("CUDA_MPS_PIPE_DIRECTORY=" + stoppedDaemon(), "RANKSUM_SHARE_GPUS=1");
  }

  @Test
  void sharingIsNotImpliedOnANodeWithTooFewGpus() throws IOException {
    Outcome outcome = withGpus(2, Launch.ranks(3)).run("print", "RANKSUM_SHARE_GPUS");

    assertThat(outcome.expect(0).stdout().lines()).containsOnly("RANKSUM_SHARE_GPUS=null");
    assertThat(programs.resolve("log")).doesNotExist();
  }

  @Test
  void ranksUnderPlainMpirunStartOneDaemonBetweenThem() throws IOException {
    Launch launch = withGpus(1, Launch.under("mpirun", "--oversubscribe", "-np", "2"));
    try (Running job = launch.start("wait", "--share-gpus")) {
      job.awaitThat("both ranks", () -> job.stdout().lines().count() == 2);
      job.rank(0).destroy();
      job.rank(1).destroy();
      job.await();
    }

    assertThat(stoppedDaemon()).contains("ranksum-mps");
  }

  @Test
  void controlCStopsTheDaemon() throws IOException {
    try (Running job = withGpus(1, Launch.ranks(2)).start("wait")) {
      job.awaitOutput("waiting");
      int code = job.interrupt();

      job.await().expect(code);
    }
    assertThat(stoppedDaemon()).contains("ranksum-mps");
  }

  /** Asserts that one daemon was started, stopped and cleared away, and gives its directory. */
  private String stoppedDaemon() throws IOException {
    List<String> log = Files.readAllLines(programs.resolve("log"));
    String directory = log.getFirst().substring("start ".length());
    assertThat(log).containsExactly("start " + directory, "quit " + directory);
    assertThat(Path.of(directory)).doesNotExist();
    return directory;
  }

  private Launch withGpus(int count, Launch launch) throws IOException {
    install("nvidia-smi", "seq -f 'GPU %g: Stand-in' " + count);
    install("nvidia-cuda-mps-control", CONTROL);
    return launch
        .main(ProbeRank.class)
        .env("PATH", programs + ":" + System.getenv("PATH"))
        .env("CUDA_MPS_PIPE_DIRECTORY", "");
  }

  private void install(String name, String script) throws IOException {
    Path program = Files.writeString(programs.resolve(name), "#!/bin/bash\n" + script);
    Files.setPosixFilePermissions(program, PosixFilePermissions.fromString("rwx------"));
  }
}

package dev.ranksum.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Outcome;
import dev.ranksum.harness.Running;
import dev.ranksum.harness.Scratch;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The set-up, in a copy of launch/, against an Open MPI made of empty files. */
@Tag("jdk")
class SetupTest {
  private static final String SITE =
      """
      set -e
      cd "$0"
      cp -r "$1/launch" .
      mkdir -p mpi/bin mpi/lib
      touch mpi/lib/libmpi.so.40 mpi/lib/libmpi_java.so
      echo 'echo "mpirun (Open MPI) 4.9.9"' >mpi/bin/mpirun
      chmod +x mpi/bin/mpirun
      export MPI_HOME=$PWD/mpi RANKSUM_TOOLS=$PWD/tools RANKSUM_INSTALL=off NVCC=
      unset OPENMPI_SOURCE
      """;

  private final Path clone = Scratch.directory();

  @Test
  void theSitesJarComesFirstAndAMissingNvccIsMentioned() {
    Outcome outcome = run("echo site >mpi/lib/mpi.jar; launch/setup build").expect(0);

    assertThat(clone.resolve("build/lib/mpi.jar")).hasContent("site");
    assertThat(outcome.stdout()).contains("No nvcc: building the host device only");
  }

  @Test
  void aMachineWithADriverAndNoCompilerGetsOne() {
    Outcome outcome =
        run(
            """
      echo site >mpi/lib/mpi.jar
      mkdir bin
      cat >bin/micromamba <<'SCRIPT'
      #!/bin/sh
      echo "micromamba $*"; mkdir -p "$5/bin"; echo 'echo sm_90' >"$5/bin/nvcc"; chmod +x "$5/bin/nvcc"
      SCRIPT
      printf '#!/bin/sh\\necho "GPU 0: a card"' >bin/nvidia-smi
      chmod +x bin/*
      sed -i 's# nvcc /usr/local/cuda/bin/nvcc##' launch/setup
      unset NVCC CUDA_HOME RANKSUM_INSTALL
      PATH=$PWD/bin:$PATH launch/setup build
      grep NVCC build/config.mk
      """);

    assertThat(outcome.expect(0).stdout())
        .contains("conda-forge cuda-nvcc=12.8", "/tools/cuda/bin/nvcc");
  }

  @Test
  void theJarIsCompiledFromASourceArchive() {
    Outcome outcome =
        run(
            """
            mkdir -p openmpi/ompi/mpi/java/java
            echo 'package mpi; class Comm {}' >openmpi/ompi/mpi/java/java/Comm.java
            tar -czf source.tar.gz openmpi
            OPENMPI_SOURCE=source.tar.gz launch/setup build
            grep -ao mpi/Comm.class build/lib/mpi.jar
            """);

    assertThat(outcome.expect(0).stdout()).contains("mpi/Comm.class");
  }

  @Test
  void withNoSourceItSaysWhatToFetch() {
    Outcome outcome = run("launch/setup build").expect(3);

    assertThat(outcome.stderr()).contains("Open MPI 4.9.9", "make OPENMPI_SOURCE=");
  }

  @Test
  void aToolThatMayNotBeInstalledGetsCommandsWithRootAndWithout() {
    Outcome outcome =
        run(
            """
            mkdir bin
            for tool in bash readlink g++ xz; do ln -s "$(command -v $tool)" bin; done
            PATH=$PWD/bin launch/setup build
            """);

    assertThat(outcome.expect(3).stderr())
        .contains("Maven is missing", "sudo apt-get install maven", "-c conda-forge maven");
  }

  private Outcome run(String commands) {
    Map<String, String> jdk = Map.of("JAVA_HOME", System.getProperty("java.home"));
    return Running.run(jdk, "bash", "-c", SITE + commands, "" + clone, "" + Installation.home());
  }
}

package dev.ranksum.scenario.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.device.CpuBinding;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LinuxHostTest {
  @TempDir Path root;

  @Test
  void readsWhatLinuxWrites() throws IOException {
    write("proc/thread-self/status", "Cpus_allowed:\t10f\nCpus_allowed_list:\t0-3,8\n");
    write("proc/self/limits", "Max locked memory         8388608     16777216     bytes\n");
    write(
        "proc/self/maps", "7f00 r-xp /opt/lib/libmpi.so.40.30.4\n7f01 r-xp /lib/libmpi_java.so\n");
    write("sys/bus/pci/devices/0000:4b:00.0/local_cpulist", "0-31\n");
    write("sys/class/infiniband/mlx5_0/ports/1/state", "4: ACTIVE\n");
    write("sys/class/infiniband/mlx5_0/ports/1/link_layer", "InfiniBand\n");
    write("sys/class/infiniband/mlx5_1/ports/1/state", "1: DOWN\n");
    LinuxHost linux = new LinuxHost(root, Map.of());
    assertThat(CpuBinding.parse(linux.allowedCpus()).stream()).containsExactly(0, 1, 2, 3, 8);
    assertThat(linux.lockableMemory()).isEqualTo(8388608);
    assertThat(linux.versions()).containsEntry("libmpi", "libmpi.so.40.30.4");
    assertThat(linux.cpusNear("00000000:4B:00.0")).isEqualTo("0-31");
    assertThat(linux.ports())
        .containsExactly(Allocations.INFINIBAND, new RankFacts.Port("mlx5_1:1", "", false, ""));
  }

  @Test
  void whatIsAbsentIsEmpty() {
    LinuxHost linux = new LinuxHost(root, Map.of());
    assertThat(linux.ports()).isEmpty();
    assertThat(linux.usesRdma()).isFalse();
    assertThat(linux.freeSharedMemory()).isZero();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ucx | ^uct        | all         | true
          ucx | self,tcp    | rc_x,sm     | true
          ucx | ^uct        | tcp,sm,cuda | false
          ob1 | self,tcp    | all         | false
          ob1 | self,openib | tcp         | true
          """)
  void anOpenAdapterCountsUnlessSettingsKeepMpiOffIt(
      String pml, String btl, String transports, boolean used) throws IOException {
    Path descriptors = Files.createDirectories(root.resolve("proc/self/fd"));
    Files.createSymbolicLink(descriptors.resolve("7"), Path.of("/dev/infiniband/uverbs0"));
    Map<String, String> settings =
        Map.of("OMPI_MCA_pml", pml, "OMPI_MCA_btl", btl, "UCX_TLS", transports);
    assertThat(new LinuxHost(root, settings).usesRdma()).isEqualTo(used);
  }

  private void write(String file, String text) throws IOException {
    Files.createDirectories(root.resolve(file).getParent());
    Files.writeString(root.resolve(file), text);
  }
}

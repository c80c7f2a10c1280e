package dev.ranksum.device;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.harness.Installation;
import dev.ranksum.harness.NeedsGpu;
import java.util.List;
import org.junit.jupiter.api.Test;

class TopologyTest {
  private static Topology read(String... uuids) throws SharedLibrary.LoadException {
    return Nvml.read(
        SharedLibrary.open(Installation.testLibrary("nvml").toString()), List.of(uuids));
  }

  @Test
  void namesThePathBetweenEachPair() throws Exception {
    Topology topology = read("GPU-0", "GPU-1", "GPU-2", "GPU-3");

    assertThat(topology.driver()).isEqualTo("580.1");
    assertThat(topology.links())
        .extracting(Topology.Link::path)
        .containsExactly("NV4", "SYS", "SYS", "SYS", "SYS", "NV6");
    assertThat(topology.lines())
        .contains(
            "00000000:1D:00.0 Test GPU: PCIe generation 4 (of 5), 8 lanes (of 16), 6 NVLinks up",
            "00000000:1C:00.0 to 00000000:1D:00.0: NV6, NVLink through NVSwitch");
  }

  @Test
  void countsASharedGpuOnceAndNamesOneThatNvmlLacks() throws Exception {
    Topology topology = read("GPU-0", "GPU-0", "GPU-9");

    assertThat(topology.gpus()).hasSize(1);
    assertThat(topology.links()).isEmpty();
    assertThat(topology.problem()).isEqualTo("GPU-9: Not Found");
  }

  @Test
  @NeedsGpu
  void findsTheRealGpuByItsUuid() {
    try (Device device = Devices.open(DeviceKind.CUDA, 0)) {
      Topology topology = Topology.read(List.of(device.info().uuid()));

      assertThat(topology.problem()).isEmpty();
      assertThat(topology.gpus())
          .extracting(Topology.Gpu::name)
          .containsExactly(device.info().name());
    }
  }
}

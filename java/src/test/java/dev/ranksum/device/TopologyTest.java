package dev.ranksum.device;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.harness.Installation;
import dev.ranksum.harness.NeedsGpu;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class TopologyTest {
  private static Topology read(String... uuids) throws SharedLibrary.LoadException {
    return TopologyReader.read(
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
  void readsTheCountersThatAGpuHas() throws Exception {
    var counters =
        GpuCounterReader.read(
            SharedLibrary.open(Installation.testLibrary("nvml").toString()),
            List.of("GPU-0", "GPU-3", "GPU-9"));
    assertThat(counters).containsOnlyKeys("GPU-0", "GPU-3");
    assertThat(counters.get("GPU-0"))
        .containsEntry(GpuCounter.UNCORRECTED_ECC, 0L)
        .containsEntry(GpuCounter.MILD_THROTTLE, 0L)
        .containsEntry(GpuCounter.PENDING_REMAP, 0L);
    assertThat(counters.get("GPU-3"))
        .isEqualTo(
            Map.of(
                GpuCounter.UNCORRECTED_ECC,
                2L,
                GpuCounter.PENDING_REMAP,
                1L,
                GpuCounter.HARDWARE_THROTTLE,
                1L,
                GpuCounter.MILD_THROTTLE,
                0L,
                GpuCounter.NVLINK_ERRORS,
                5L << 32,
                GpuCounter.NVLINKS_DOWN,
                12L));
  }

  @Test
  @NeedsGpu
  void findsTheRealGpuByItsUuid() {
    try (Device device = Devices.open(DeviceKind.CUDA, 0)) {
      Topology topology = Topology.read(List.of(device.info().uuid()));

      assertThat(topology.problem()).isEmpty();
      assertThat(GpuCounter.read(List.of(device.info().uuid())).get(device.info().uuid()))
          .containsKey(GpuCounter.HARDWARE_THROTTLE);
      assertThat(topology.gpus())
          .extracting(Topology.Gpu::name)
          .containsExactly(device.info().name());
    }
  }
}

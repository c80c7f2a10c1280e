package dev.ranksum.scenario.doctor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.ranksum.data.Status;
import dev.ranksum.device.GpuCounter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HostHealthTest {
  private static final String PORT = "sys/class/infiniband/mlx5_0/ports/1/counters/";
  private static final String GPU = "sys/bus/pci/devices/0000:11:00.0/aer_dev_correctable";

  @TempDir Path root;

  @Test
  void oldMemoryFaultsCountAndOldLinkErrorsDoNot() throws IOException {
    write(PORT + "link_downed", "3\n");
    HostHealth health =
        read(Map.of(GpuCounter.UNCORRECTED_ECC, 2L, GpuCounter.NVLINK_RECOVERIES, 9L));
    assertThat(health.lastingFaults().concerns())
        .singleElement()
        .satisfies(
            fault -> {
              assertThat(fault.status()).isEqualTo(Status.ERROR);
              assertThat(fault.rank()).isEqualTo(1);
              assertThat(fault.text())
                  .contains("rank 1 (node-a), GPU-1, has uncorrected ECC errors: 2");
            });
    assertThat(health.risenSince(health).concerns()).isEmpty();
    assertThat(health.lastingFaults().unreadGpus()).isEqualTo(1);
  }

  @Test
  void whatRoseDuringTheRunIsNamedAndMendedErrorsOnlyWarn() throws IOException {
    write(PORT + "link_downed", "3\n");
    write(PORT + "symbol_error", "0\n");
    write(PORT + "port_rcv_errors", "N/A (no PMA)\n");
    write(GPU, "RxErr 1\nBadTLP 0\nTOTAL_ERR_COR 1\n");
    HostHealth before = read(Map.of(GpuCounter.HARDWARE_THROTTLE, 0L));
    write(PORT + "link_downed", "4\n");
    write(PORT + "symbol_error", "70\n");
    write(GPU, "RxErr 1\nBadTLP 5\nTOTAL_ERR_COR 6\n");
    HostHealth.Findings risen = read(Map.of(GpuCounter.HARDWARE_THROTTLE, 1L)).risenSince(before);
    assertThat(risen.counters()).isEqualTo(4);
    assertThat(risen.concerns())
        .extracting(Concern::status, one -> one.text().replaceAll(".* has | in this run.*", ""))
        .containsExactly(
            tuple(Status.SLOW, "throttling by the hardware, for heat or power: up from 0 to 1"),
            tuple(Status.PASS, "corrected PCIe errors: up from 1 to 6"),
            tuple(Status.ERROR, "link_downed: up from 3 to 4"),
            tuple(Status.PASS, "symbol_error: up from 0 to 70"));
  }

  private HostHealth read(Map<GpuCounter, Long> ofSecondGpu) {
    JobFacts allocation = Allocations.allocation(Allocations.places(2), (_, _) -> {});
    return HostHealth.read(
        allocation, "node-a", new LinuxHost(root, Map.of()), _ -> Map.of("GPU-1", ofSecondGpu));
  }

  private void write(String file, String text) throws IOException {
    Files.createDirectories(root.resolve(file).getParent());
    Files.writeString(root.resolve(file), text);
  }
}

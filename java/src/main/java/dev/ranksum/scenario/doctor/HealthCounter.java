package dev.ranksum.scenario.doctor;

import static dev.ranksum.data.Status.ERROR;
import static dev.ranksum.data.Status.PASS;
import static dev.ranksum.data.Status.SLOW;

import dev.ranksum.data.Status;
import dev.ranksum.device.GpuCounter;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One counter or flag of one GPU or network port, and what it means if it is up.
 *
 * @param part such as {@code mlx5_0:1 on node-a}
 * @param rank the rank that uses the part, if it is a GPU
 */
record HealthCounter(String part, @Nullable Integer rank, Meaning meaning) {
  /**
   * What a counter counts.
   *
   * @param status {@code PASS} for errors that the hardware mends by itself
   * @param lasting whether a count from before the run matters too
   */
  record Meaning(String name, Status status, boolean lasting, String remedy) {}

  private static final String RESET = "Reset the GPU (nvidia-smi -r); replace it if that recurs";
  private static final String COOLING =
      "Check its cooling and power (nvidia-smi -q -d PERFORMANCE)";
  private static final String NVLINK = "Check nvidia-smi nvlink -e, and Xid errors in dmesg";
  private static final String SLOT = "Reseat it, or check its slot and riser";
  private static final String CABLE = "Check its cable and the switch's port (mlxlink, perfquery)";

  /** By the name of the file in an RDMA port's {@code counters} directory. */
  static final Map<String, Meaning> OF_PORTS =
      Map.of(
          "link_downed", new Meaning("link_downed", ERROR, false, CABLE),
          "link_error_recovery", new Meaning("link_error_recovery", PASS, false, CABLE),
          "symbol_error", new Meaning("symbol_error", PASS, false, CABLE),
          "port_rcv_errors", new Meaning("port_rcv_errors", PASS, false, CABLE),
          "port_xmit_discards", new Meaning("port_xmit_discards", PASS, false, CABLE),
          "local_link_integrity_errors",
              new Meaning("local_link_integrity_errors", PASS, false, CABLE));

  /** By the name of the file in a PCI device's directory. */
  static final Map<String, Meaning> OF_PCI_DEVICES =
      Map.of(
          "aer_dev_correctable", new Meaning("corrected PCIe errors", PASS, false, SLOT),
          "aer_dev_nonfatal", new Meaning("non-fatal PCIe errors", PASS, false, SLOT),
          "aer_dev_fatal", new Meaning("fatal PCIe errors", ERROR, false, SLOT));

  static Meaning of(GpuCounter counter) {
    return switch (counter) {
      case UNCORRECTED_ECC -> new Meaning("uncorrected ECC errors", ERROR, true, RESET);
      case PENDING_REMAP -> new Meaning("pending row remaps", ERROR, true, RESET);
      case FAILED_REMAP -> new Meaning("failed row remaps", ERROR, true, "Replace the GPU");
      case HARDWARE_THROTTLE ->
          new Meaning("throttling by the hardware, for heat or power", SLOW, true, COOLING);
      case MILD_THROTTLE -> new Meaning("mild or passing throttling", PASS, true, COOLING);
      case NVLINK_ERRORS -> new Meaning("NVLink replays and CRC errors", PASS, false, NVLINK);
      case NVLINK_RECOVERIES -> new Meaning("NVLink recoveries", ERROR, false, NVLINK);
      case NVLINKS_DOWN -> new Meaning("NVLinks down", ERROR, false, NVLINK);
      case PCIE_REPLAYS -> new Meaning("PCIe replays", PASS, false, SLOT);
    };
  }

  Concern concern(String figure) {
    String text = "%s has %s: %s. %s".formatted(part, meaning.name(), figure, meaning.remedy());
    return new Concern(meaning.status(), "hardware", rank, text);
  }
}

package dev.ranksum.device;

import java.util.List;
import java.util.Map;

/** What NVML counts or flags about a GPU's health. A flag is 0 or 1. */
public enum GpuCounter {
  /** Since the driver was loaded or the GPU reset. */
  UNCORRECTED_ECC,
  /** Rows to be remapped, or on older GPUs pages to be retired, at the next reset. */
  PENDING_REMAP,
  FAILED_REMAP,
  /** The hardware has cut the clocks by half or more, for heat or at the power supply's request. */
  HARDWARE_THROTTLE,
  /** Slowed for heat by the driver, or by the hardware with no cause given. */
  MILD_THROTTLE,
  /** Replays and damaged packets. */
  NVLINK_ERRORS,
  NVLINK_RECOVERIES,
  NVLINKS_DOWN,
  PCIE_REPLAYS;

  /** By UUID, for GPUs of this host. What cannot be read is left out; it never throws. */
  public static Map<String, Map<GpuCounter, Long>> read(List<String> uuids) {
    return Nvml.library().map(library -> GpuCounterReader.read(library, uuids)).orElse(Map.of());
  }
}

package dev.ranksum.device;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads each {@link GpuCounter} from NVML. The numbers are those of nvml.h. */
final class GpuCounterReader {
  private static final int UNCORRECTED = 1;
  private static final int VOLATILE = 0;
  private static final long HW_THERMAL_OR_POWER_BRAKE = 0x40 | 0x80;
  private static final long HW_SLOWDOWN_OR_SW_THERMAL = 0x8 | 0x20;

  private static final int RETIRED_PENDING = 31;
  private static final int PCIE_REPLAY_COUNTER = 94;
  private static final int REMAPPED_PENDING = 144;
  private static final int REMAPPED_FAILURE = 145;
  private static final int DL_REPLAY = 161;
  private static final int DL_RECOVERY = 162;
  private static final int DL_CRC = 163;

  // From Blackwell on, these two stand in for the three above.
  private static final int RCV_ERRORS = 208;
  private static final int LINK_RECOVERY_EVENTS = 215;

  // nvmlFieldValue_t
  private static final long FIELD_BYTES = 40;
  private static final long SCOPE_AT = 4;
  private static final long TYPE_AT = 24;
  private static final long RESULT_AT = 28;
  private static final long VALUE_AT = 32;
  private static final int UNSIGNED_INT = 1;

  private record Field(GpuCounter counter, int id, int link) {}

  private GpuCounterReader() {}

  static Map<String, Map<GpuCounter, Long>> read(SharedLibrary library, List<String> uuids) {
    return Nvml.use(
        library,
        nvml -> {
          Map<String, Map<GpuCounter, Long>> all = new LinkedHashMap<>();
          for (String uuid : uuids.stream().distinct().toList()) {
            nvml.handle(uuid, _ -> {}).ifPresent(gpu -> all.put(uuid, read(nvml, gpu)));
          }
          return all;
        },
        _ -> Map.of());
  }

  private static Map<GpuCounter, Long> read(Nvml nvml, long gpu) {
    Map<GpuCounter, Long> counts = new EnumMap<>(GpuCounter.class);
    nvml.wideNumber("nvmlDeviceGetTotalEccErrors", gpu, UNCORRECTED, VOLATILE)
        .ifPresent(errors -> counts.put(GpuCounter.UNCORRECTED_ECC, errors));
    for (String name : List.of("Throttle", "Event")) { // Drivers have one name or both.
      nvml.wideNumber("nvmlDeviceGetCurrentClocks" + name + "Reasons", gpu)
          .ifPresent(
              reasons -> {
                boolean hard = (reasons & HW_THERMAL_OR_POWER_BRAKE) != 0;
                boolean mild = !hard && (reasons & HW_SLOWDOWN_OR_SW_THERMAL) != 0;
                counts.put(GpuCounter.HARDWARE_THROTTLE, hard ? 1L : 0L);
                counts.put(GpuCounter.MILD_THROTTLE, mild ? 1L : 0L);
              });
    }
    List<Field> fields = new ArrayList<>();
    fields.add(new Field(GpuCounter.PENDING_REMAP, REMAPPED_PENDING, 0));
    fields.add(new Field(GpuCounter.PENDING_REMAP, RETIRED_PENDING, 0));
    fields.add(new Field(GpuCounter.FAILED_REMAP, REMAPPED_FAILURE, 0));
    fields.add(new Field(GpuCounter.PCIE_REPLAYS, PCIE_REPLAY_COUNTER, 0));
    for (int link = 0; link < Nvml.MAX_NVLINKS; link++) {
      int up = nvml.number(-1, "nvmlDeviceGetNvLinkState", gpu, link);
      if (up >= 0) {
        counts.merge(GpuCounter.NVLINKS_DOWN, up == 1 ? 0L : 1L, Long::sum);
        for (int id : List.of(DL_REPLAY, DL_CRC, RCV_ERRORS)) {
          fields.add(new Field(GpuCounter.NVLINK_ERRORS, id, link));
        }
        for (int id : List.of(DL_RECOVERY, LINK_RECOVERY_EVENTS)) {
          fields.add(new Field(GpuCounter.NVLINK_RECOVERIES, id, link));
        }
      }
    }
    addFields(nvml, gpu, fields, counts);
    return counts;
  }

  private static void addFields(
      Nvml nvml, long gpu, List<Field> fields, Map<GpuCounter, Long> counts) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment values = arena.allocate(fields.size() * FIELD_BYTES, Long.BYTES);
      for (int i = 0; i < fields.size(); i++) {
        values.set(JAVA_INT, i * FIELD_BYTES, fields.get(i).id());
        values.set(JAVA_INT, i * FIELD_BYTES + SCOPE_AT, fields.get(i).link());
      }
      if (nvml.call("nvmlDeviceGetFieldValues", gpu, fields.size(), values.address()) != 0) {
        return;
      }
      for (int i = 0; i < fields.size(); i++) {
        MemorySegment one = values.asSlice(i * FIELD_BYTES);
        if (one.get(JAVA_INT, RESULT_AT) == 0) {
          long value =
              one.get(JAVA_INT, TYPE_AT) == UNSIGNED_INT
                  ? Integer.toUnsignedLong(one.get(JAVA_INT, VALUE_AT))
                  : one.get(JAVA_LONG, VALUE_AT);
          counts.merge(fields.get(i).counter(), value, Long::sum);
        }
      }
    }
  }
}

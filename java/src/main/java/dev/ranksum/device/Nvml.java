package dev.ranksum.device;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** One reading of the topology from NVIDIA's management library. */
final class Nvml {
  private static final int FUNCTION_NOT_FOUND = 13;
  private static final int MAX_NVLINKS = 36;
  private static final int TEXT_BYTES = 256;
  private static final long BUS_ID_IN_PCI_INFO = 36;
  private static final int REMOTE_IS_SWITCH = 2;
  private static final String SWITCH = "NVSwitch";

  /** A GPU, and for each of its live NVLinks the bus ID of the other end, or {@link #SWITCH}. */
  private record Reading(long handle, Topology.Gpu gpu, List<String> remotes) {}

  private final SharedLibrary library;
  private final Arena arena;
  private final MemorySegment out;

  private Nvml(SharedLibrary library, Arena arena) {
    this.library = library;
    this.arena = arena;
    out = arena.allocate(TEXT_BYTES, Long.BYTES);
  }

  static Topology read(SharedLibrary library, List<String> uuids) {
    try (Arena arena = Arena.ofConfined()) {
      Nvml nvml = new Nvml(library, arena);
      int started = nvml.call("nvmlInit_v2");
      if (started != 0) {
        return Topology.unread("NVML does not start: " + nvml.explain(started));
      }
      Topology topology = nvml.read(uuids.stream().distinct().toList());
      int _ = nvml.call("nvmlShutdown");
      return topology;
    }
  }

  private Topology read(List<String> uuids) {
    List<Reading> readings = new ArrayList<>();
    List<String> problems = new ArrayList<>();
    for (String uuid : uuids) {
      int found =
          call("nvmlDeviceGetHandleByUUID", arena.allocateFrom(uuid).address(), out.address());
      if (found == 0) {
        readings.add(reading(uuid, out.get(JAVA_LONG, 0)));
      } else {
        problems.add(uuid + ": " + explain(found));
      }
    }
    List<Topology.Link> links = new ArrayList<>();
    for (int i = 0; i < readings.size(); i++) {
      for (int j = i + 1; j < readings.size(); j++) {
        links.add(link(readings.get(i), readings.get(j)));
      }
    }
    return new Topology(
        text(call("nvmlSystemGetDriverVersion", out.address(), TEXT_BYTES), 0),
        readings.stream().map(Reading::gpu).toList(),
        links,
        String.join("; ", problems));
  }

  private Reading reading(String uuid, long gpu) {
    List<String> remotes = new ArrayList<>();
    for (int link = 0; link < MAX_NVLINKS; link++) {
      if (number(0, "nvmlDeviceGetNvLinkState", gpu, link) == 1) {
        remotes.add(
            number(0, "nvmlDeviceGetNvLinkRemoteDeviceType", gpu, link) == REMOTE_IS_SWITCH
                ? SWITCH
                : text(
                    call("nvmlDeviceGetNvLinkRemotePciInfo_v2", gpu, link, out.address()),
                    BUS_ID_IN_PCI_INFO));
      }
    }
    return new Reading(
        gpu,
        new Topology.Gpu(
            uuid,
            text(call("nvmlDeviceGetName", gpu, out.address(), TEXT_BYTES), 0),
            text(call("nvmlDeviceGetPciInfo_v3", gpu, out.address()), BUS_ID_IN_PCI_INFO),
            number(0, "nvmlDeviceGetCurrPcieLinkGeneration", gpu),
            number(0, "nvmlDeviceGetMaxPcieLinkGeneration", gpu),
            number(0, "nvmlDeviceGetCurrPcieLinkWidth", gpu),
            number(0, "nvmlDeviceGetMaxPcieLinkWidth", gpu),
            remotes.size()),
        remotes);
  }

  private Topology.Link link(Reading a, Reading b) {
    String busId = b.gpu().pciBusId();
    int direct = busId.isEmpty() ? 0 : Collections.frequency(a.remotes(), busId);
    int switched =
        Math.min(
            Collections.frequency(a.remotes(), SWITCH), Collections.frequency(b.remotes(), SWITCH));
    if (direct > 0) {
      return link(a, b, "NV" + direct, "direct NVLink");
    }
    if (switched > 0) {
      return link(a, b, "NV" + switched, "NVLink through NVSwitch");
    }
    return switch (number(-1, "nvmlDeviceGetTopologyCommonAncestor", a.handle(), b.handle())) {
      case 0 -> link(a, b, "PIX", "PCIe on one board");
      case 10 -> link(a, b, "PIX", "PCIe through one switch");
      case 20 -> link(a, b, "PXB", "PCIe through several switches");
      case 30 -> link(a, b, "PHB", "PCIe through a host bridge");
      case 40 -> link(a, b, "NODE", "PCIe between host bridges of one NUMA node");
      case 50 -> link(a, b, "SYS", "PCIe and the link between CPU sockets");
      default -> link(a, b, "unknown", "NVML does not give the path");
    };
  }

  private static Topology.Link link(Reading a, Reading b, String path, String description) {
    return new Topology.Link(a.gpu().uuid(), b.gpu().uuid(), path, description);
  }

  /** Calls a function whose last argument receives a number. */
  private int number(int otherwise, String function, long... arguments) {
    long[] all = Arrays.copyOf(arguments, arguments.length + 1);
    all[arguments.length] = out.address();
    return call(function, all) == 0 ? out.get(JAVA_INT, 0) : otherwise;
  }

  private String text(int result, long offset) {
    return result == 0 ? out.getString(offset) : "";
  }

  private int call(String function, long... arguments) {
    out.fill((byte) 0);
    return library.find(function).map(f -> f.callInt(arguments)).orElse(FUNCTION_NOT_FOUND);
  }

  private String explain(int result) {
    return library.find("nvmlErrorString").map(f -> f.callString(result)).orElse("error " + result);
  }
}

package dev.ranksum.device;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Reads the topology from NVML. */
record TopologyReader(Nvml nvml) {
  private static final long BUS_ID_IN_PCI_INFO = 36;
  private static final int REMOTE_IS_SWITCH = 2;
  private static final String SWITCH = "NVSwitch";

  /** A GPU, and for each of its live NVLinks the bus ID of the other end, or {@link #SWITCH}. */
  private record Reading(long handle, Topology.Gpu gpu, List<String> remotes) {}

  static Topology read(SharedLibrary library, List<String> uuids) {
    return Nvml.use(library, nvml -> new TopologyReader(nvml).read(uuids), Topology::unread);
  }

  private Topology read(List<String> uuids) {
    List<Reading> readings = new ArrayList<>();
    List<String> problems = new ArrayList<>();
    for (String uuid : uuids.stream().distinct().toList()) {
      nvml.handle(uuid, problems::add).ifPresent(gpu -> readings.add(reading(uuid, gpu)));
    }
    List<Topology.Link> links = new ArrayList<>();
    for (int i = 0; i < readings.size(); i++) {
      for (int j = i + 1; j < readings.size(); j++) {
        links.add(link(readings.get(i), readings.get(j)));
      }
    }
    return new Topology(
        nvml.text(nvml.call("nvmlSystemGetDriverVersion", nvml.out(), Nvml.TEXT_BYTES), 0),
        readings.stream().map(Reading::gpu).toList(),
        links,
        String.join("; ", problems));
  }

  private Reading reading(String uuid, long gpu) {
    List<String> remotes = new ArrayList<>();
    for (int link = 0; link < Nvml.MAX_NVLINKS; link++) {
      if (nvml.number(0, "nvmlDeviceGetNvLinkState", gpu, link) == 1) {
        remotes.add(
            nvml.number(0, "nvmlDeviceGetNvLinkRemoteDeviceType", gpu, link) == REMOTE_IS_SWITCH
                ? SWITCH
                : nvml.text(
                    nvml.call("nvmlDeviceGetNvLinkRemotePciInfo_v2", gpu, link, nvml.out()),
                    BUS_ID_IN_PCI_INFO));
      }
    }
    return new Reading(
        gpu,
        new Topology.Gpu(
            uuid,
            nvml.text(nvml.call("nvmlDeviceGetName", gpu, nvml.out(), Nvml.TEXT_BYTES), 0),
            nvml.text(nvml.call("nvmlDeviceGetPciInfo_v3", gpu, nvml.out()), BUS_ID_IN_PCI_INFO),
            nvml.number(0, "nvmlDeviceGetCurrPcieLinkGeneration", gpu),
            nvml.number(0, "nvmlDeviceGetMaxPcieLinkGeneration", gpu),
            nvml.number(0, "nvmlDeviceGetCurrPcieLinkWidth", gpu),
            nvml.number(0, "nvmlDeviceGetMaxPcieLinkWidth", gpu),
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
    return switch (nvml.number(-1, "nvmlDeviceGetTopologyCommonAncestor", a.handle(), b.handle())) {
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
}

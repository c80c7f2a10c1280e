package dev.ranksum.device;

import java.util.ArrayList;
import java.util.List;

/**
 * How the GPUs of one host are connected, as NVML reads it from the machine.
 *
 * @param driver the NVIDIA driver's release, or empty
 * @param links one for each pair of GPUs
 * @param problem why some or all of it could not be read, or empty
 */
public record Topology(String driver, List<Gpu> gpus, List<Link> links, String problem) {
  /**
   * One GPU. A figure that NVML does not give is 0.
   *
   * @param pcieGeneration as it is now, which on an idle GPU may be below the maximum
   * @param nvlinks how many of its NVLinks are up
   */
  public record Gpu(
      String uuid,
      String name,
      String pciBusId,
      int pcieGeneration,
      int maxPcieGeneration,
      int pcieWidth,
      int maxPcieWidth,
      int nvlinks) {}

  /**
   * The path between two GPUs, named by UUID.
   *
   * @param path as {@code nvidia-smi topo -m} names it: NV18, PIX, PXB, PHB, NODE or SYS
   */
  public record Link(String first, String second, String path, String description) {}

  public Topology {
    gpus = List.copyOf(gpus);
    links = List.copyOf(links);
  }

  /** Reads the GPUs of this host that have these UUIDs, which may repeat. It never throws. */
  public static Topology read(List<String> uuids) {
    return Nvml.library()
        .map(library -> TopologyReader.read(library, uuids))
        .orElseGet(() -> unread("NVML (libnvidia-ml.so.1) is not installed"));
  }

  static Topology unread(String problem) {
    return new Topology("", List.of(), List.of(), problem);
  }

  /** For people: a line for each GPU and each pair. */
  public List<String> lines() {
    List<String> lines = new ArrayList<>();
    for (Gpu gpu : gpus) {
      lines.add(
          "%s %s: PCIe generation %s (of %s), %s lanes (of %s), %d NVLinks up"
              .formatted(
                  label(gpu.uuid()),
                  gpu.name(),
                  figure(gpu.pcieGeneration()),
                  figure(gpu.maxPcieGeneration()),
                  figure(gpu.pcieWidth()),
                  figure(gpu.maxPcieWidth()),
                  gpu.nvlinks()));
    }
    for (Link link : links) {
      lines.add(
          "%s to %s: %s, %s"
              .formatted(
                  label(link.first()), label(link.second()), link.path(), link.description()));
    }
    if (!problem.isEmpty()) {
      lines.add("topology not read: " + problem);
    }
    return lines;
  }

  private String label(String uuid) {
    return gpus.stream()
        .filter(gpu -> gpu.uuid().equals(uuid) && !gpu.pciBusId().isEmpty())
        .map(Gpu::pciBusId)
        .findFirst()
        .orElse(uuid);
  }

  private static String figure(int value) {
    return value == 0 ? "?" : Integer.toString(value);
  }
}

package dev.ranksum.scenario.doctor;

import dev.ranksum.device.Topology;
import dev.ranksum.report.BandwidthAdvice;
import dev.ranksum.report.BandwidthAdvice.Capacity;
import dev.ranksum.report.Environment;
import dev.ranksum.report.LinkRoute;
import dev.ranksum.report.Words;
import dev.ranksum.scenario.Session;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** What the links of a job's first host can carry, by their specifications. */
public final class LinkCapacities {
  /** GB/s of one lane in one direction, by PCIe generation from 1. */
  private static final double[] PCIE_LANE_GBS = {0.25, 0.5, 0.985, 1.969, 3.938, 7.563};

  private LinkCapacities() {}

  /** Records them, and prints the run's bandwidths beside them. Only rank 0 does anything. */
  public static void advise(Session session) {
    Environment job = session.results().snapshot().environment();
    if (session.ranks().rank() != 0 || !job.hasOwnGpus()) {
      return;
    }
    session.ranks().watchdog().enter("reading the topology");
    List<String> uuids =
        job.gpus().stream()
            .filter(gpu -> job.hosts().get(gpu.rank()).equals(job.hosts().getFirst()))
            .map(Environment.Gpu::uuid)
            .toList();
    List<RankFacts.Port> ports = uuids.size() < job.ranks() ? LinuxHost.here().ports() : List.of();
    int capability = session.device().info().computeCapability();
    Map<String, Capacity> known = of(Topology.read(uuids), capability, ports);
    if (!session.device().peerAccess().unmapped().isEmpty()) {
      // Data then crosses PCIe twice, and no link's figure is a fair measure of that.
      known.remove(LinkRoute.IN_NODE.label());
    }
    session.results().detail(BandwidthAdvice.DETAIL, known);
    List<String> advice = BandwidthAdvice.of(session.results().snapshot());
    if (!advice.isEmpty()) {
      session.out().println("# Is this normal? Advice only; bench --thresholds makes a limit.");
      advice.forEach(line -> session.out().println("#   " + Words.printable(line)));
    }
  }

  static Map<String, Capacity> of(Topology topology, int capability, List<RankFacts.Port> ports) {
    Map<String, Capacity> known = new LinkedHashMap<>();
    Optional<Capacity> pcie =
        topology.gpus().stream()
            .flatMap(gpu -> pcie(gpu).stream())
            .min(Comparator.comparingDouble(Capacity::gbs));
    pcie.ifPresent(one -> known.put(LinkRoute.TO_HOST.label(), one));
    if (topology.gpus().size() > 1) {
      nvlink(topology, capability)
          .or(() -> pcie)
          .ifPresent(one -> known.put(LinkRoute.IN_NODE.label(), one));
    }
    network(ports).ifPresent(one -> known.put(LinkRoute.BETWEEN_NODES.label(), one));
    return known;
  }

  /** By the most that the GPU and its slot can do together, since an idle link slows down. */
  private static Optional<Capacity> pcie(Topology.Gpu gpu) {
    int generation = gpu.maxPcieGeneration();
    return generation < 1 || generation > PCIE_LANE_GBS.length || gpu.maxPcieWidth() == 0
        ? Optional.empty()
        : Optional.of(
            new Capacity(
                PCIE_LANE_GBS[generation - 1] * gpu.maxPcieWidth(),
                1,
                "PCIe %s x%s".formatted(generation, gpu.maxPcieWidth())));
  }

  /** Empty unless NVLinks join all the GPUs; pairs with bridges leave a ring on PCIe. */
  private static Optional<Capacity> nvlink(Topology topology, int capability) {
    Set<String> joined = new HashSet<>(Set.of(topology.gpus().getFirst().uuid()));
    for (int i = 1; i < topology.gpus().size(); i++) {
      for (Topology.Link link : topology.links()) {
        List<String> ends = List.of(link.first(), link.second());
        if (link.path().startsWith("NV") && !Collections.disjoint(joined, ends)) {
          joined.addAll(ends);
        }
      }
    }
    int links = topology.gpus().stream().mapToInt(Topology.Gpu::nvlinks).max().orElse(0);
    // Pascal, the Ampere cards for workstations, Volta to Hopper, and Blackwell.
    double each = capability < 70 ? 20 : capability == 86 ? 14.06 : capability < 100 ? 25 : 50;
    return joined.size() < topology.gpus().size()
        ? Optional.empty()
        : Optional.of(new Capacity(links * each, 1, "a GPU's " + Words.count(links, "NVLink")));
  }

  /** Slower ports are taken to be for storage and management. */
  private static Optional<Capacity> network(List<RankFacts.Port> ports) {
    List<Double> rates =
        ports.stream()
            .filter(port -> port.active() && port.rate().matches("\\d+(\\.\\d+)? Gb/sec.*"))
            .map(port -> Double.valueOf(port.rate().substring(0, port.rate().indexOf(' '))))
            .toList();
    return rates.stream()
        .max(Comparator.naturalOrder())
        .map(
            rate ->
                new Capacity(
                    rate / Byte.SIZE,
                    Collections.frequency(rates, rate),
                    "a port of " + Words.number(rate) + " Gb/s"));
  }
}

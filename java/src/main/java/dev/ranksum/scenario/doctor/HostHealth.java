package dev.ranksum.scenario.doctor;

import dev.ranksum.device.GpuCounter;
import dev.ranksum.job.Place;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The health counters of one host's GPUs and RDMA ports, at one moment. */
final class HostHealth {
  /** For the ranks that leave the reading to their host's first. */
  static final HostHealth NOT_READ = new HostHealth();

  /**
   * What one host tells the others.
   *
   * @param counters how many were judged
   * @param unreadGpus those of which NVML told nothing
   */
  record Findings(int counters, int unreadGpus, List<Concern> concerns) {}

  private final Map<HealthCounter, Long> counts = new LinkedHashMap<>();
  private int unreadGpus;

  private HostHealth() {}

  static HostHealth read(
      JobFacts allocation,
      String host,
      LinuxHost linux,
      Function<List<String>, Map<String, Map<GpuCounter, Long>>> nvml) {
    HostHealth health = new HostHealth();
    if (allocation.onGpus()) {
      health.readGpus(
          allocation, Objects.requireNonNull(allocation.hosts().get(host)), linux, nvml);
    }
    for (var port : linux.portDirectories().entrySet()) {
      String part = port.getKey() + " on " + host;
      Path files = port.getValue();
      health.readFiles(part, null, files.resolve("counters"), HealthCounter.OF_PORTS);
      health.readFiles(part, null, files.resolve("../../device"), HealthCounter.OF_PCI_DEVICES);
    }
    return health;
  }

  /** The faults that are there, whenever they arose. */
  Findings lastingFaults() {
    var lasting =
        counts.entrySet().stream().filter(one -> one.getKey().meaning().lasting()).toList();
    List<Concern> concerns =
        lasting.stream()
            .filter(one -> one.getValue() > 0)
            .map(one -> one.getKey().concern(one.getValue().toString()))
            .toList();
    return new Findings(lasting.size(), unreadGpus, concerns);
  }

  Findings risenSince(HostHealth before) {
    List<Concern> concerns = new ArrayList<>();
    counts.forEach(
        (counter, count) -> {
          long earlier = before.counts.getOrDefault(counter, count);
          if (count > earlier) {
            concerns.add(counter.concern("up from %s to %s in this run".formatted(earlier, count)));
          }
        });
    return new Findings(counts.size(), unreadGpus, concerns);
  }

  private void readGpus(
      JobFacts allocation,
      List<Place> ranks,
      LinuxHost linux,
      Function<List<String>, Map<String, Map<GpuCounter, Long>>> nvml) {
    Map<String, Map<GpuCounter, Long>> byUuid =
        nvml.apply(ranks.stream().map(rank -> allocation.of(rank).device().uuid()).toList());
    Set<String> seen = new HashSet<>();
    for (Place rank : ranks) {
      String uuid = allocation.of(rank).device().uuid();
      if (seen.add(uuid)) {
        String part = "the GPU of %s, %s,".formatted(rank, uuid);
        Map<GpuCounter, Long> own = byUuid.getOrDefault(uuid, Map.of());
        unreadGpus += own.isEmpty() ? 1 : 0;
        own.forEach(
            (counter, count) ->
                counts.put(
                    new HealthCounter(part, rank.jobRank(), HealthCounter.of(counter)), count));
        allocation
            .gpuOf(rank)
            .map(gpu -> linux.pciDirectory(gpu.pciBusId()))
            .ifPresent(pci -> readFiles(part, rank.jobRank(), pci, HealthCounter.OF_PCI_DEVICES));
      }
    }
  }

  private void readFiles(
      String part,
      @Nullable Integer rank,
      Path directory,
      Map<String, HealthCounter.Meaning> meanings) {
    new TreeMap<>(meanings)
        .forEach(
            (file, meaning) ->
                LinuxHost.lastNumberIn(directory.resolve(file))
                    .ifPresent(count -> counts.put(new HealthCounter(part, rank, meaning), count)));
  }
}

package dev.ranksum.scenario.doctor;

import dev.ranksum.data.Sizes;
import dev.ranksum.device.DeviceInfo;
import dev.ranksum.device.DeviceKind;
import dev.ranksum.device.Topology;
import dev.ranksum.job.Place;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;

/** Made-up clusters of GPU nodes, healthy unless a test changes a rank. */
final class Allocations {
  static final RankFacts.Port INFINIBAND = new RankFacts.Port("mlx5_0:1", "InfiniBand", true, "");

  /** One rank's facts, to be changed. */
  static final class Draft {
    final Map<String, String> versions =
        new HashMap<>(Map.of(Allocation.MPI, "4.1.4", "NVIDIA driver", "580"));
    String uuid = "";
    boolean mps;
    int nvlinks = 18;
    int pcieWidth = 16;
    String cpus = "0-15";
    long sharedMemory = 8192 * Sizes.MIB;
    long lockable = Long.MAX_VALUE;
    List<RankFacts.Port> ports = List.of(INFINIBAND);
    boolean rdmaOpen = true;
  }

  private Allocations() {}

  static List<Place> places(int... ranksByNode) {
    List<Place> places = new ArrayList<>();
    for (int node = 0; node < ranksByNode.length; node++) {
      for (int local = 0; local < ranksByNode[node]; local++) {
        places.add(new Place(places.size(), node, local, "node-" + (char) ('a' + node)));
      }
    }
    return places;
  }

  static Allocation allocation(List<Place> places, BiConsumer<Place, Draft> change) {
    List<Draft> drafts = new ArrayList<>();
    for (Place place : places) {
      drafts.add(new Draft());
      drafts.getLast().uuid = "GPU-" + place.jobRank();
      change.accept(place, drafts.getLast());
    }
    List<Topology.Gpu> gpus =
        drafts.stream()
            .map(
                one -> new Topology.Gpu(one.uuid, "H100", "", 5, 5, one.pcieWidth, 16, one.nvlinks))
            .toList();
    // The first two GPUs are bridged, and the others reach each other over PCIe.
    List<Topology.Link> links = List.of(new Topology.Link("GPU-0", "GPU-1", "NV12", ""));
    Topology topology = new Topology("580", gpus, links, "");
    return new Allocation(
        places,
        IntStream.range(0, places.size()).mapToObj(r -> facts(drafts.get(r), topology)).toList());
  }

  private static RankFacts facts(Draft one, Topology topology) {
    return new RankFacts(
        one.versions,
        new DeviceInfo(DeviceKind.CUDA, 0, "H100", one.uuid, 132, 90, one.mps),
        topology,
        one.cpus,
        "0-7",
        one.sharedMemory,
        one.lockable,
        one.ports,
        one.rdmaOpen);
  }
}

package dev.ranksum.scenario.doctor;

import dev.ranksum.data.Sizes;
import dev.ranksum.device.DeviceInfo;
import dev.ranksum.device.DeviceKind;
import dev.ranksum.device.PeerAccess;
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
        new HashMap<>(Map.of(JobFacts.MPI, "4.1.4", "NVIDIA driver", "580"));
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
        places.add(
            new Place(
                places.size(),
                node,
                local,
                "node-" + (ranksByNode.length > 26 ? "" + node : "" + (char) ('a' + node))));
      }
    }
    return places;
  }

  static List<Place> even(int nodes, int ranksEach) {
    return places(IntStream.generate(() -> ranksEach).limit(nodes).toArray());
  }

  static JobFacts allocation(List<Place> places, BiConsumer<Place, Draft> change) {
    List<Draft> drafts = new ArrayList<>();
    for (Place place : places) {
      drafts.add(new Draft());
      drafts.getLast().uuid = "GPU-" + place.jobRank();
      change.accept(place, drafts.getLast());
    }
    Map<Integer, List<Topology.Gpu>> gpus = new HashMap<>();
    for (Place place : places) {
      Draft one = drafts.get(place.jobRank());
      gpus.computeIfAbsent(place.node(), _ -> new ArrayList<>())
          .add(
              new Topology.Gpu(
                  one.uuid,
                  "H100",
                  "00000000:1%s:00.0".formatted(place.localRank()),
                  5,
                  5,
                  one.pcieWidth,
                  16,
                  one.nvlinks));
    }
    // The first two GPUs are bridged, and the others reach each other over PCIe.
    List<Topology.Link> links = List.of(new Topology.Link("GPU-0", "GPU-1", "NV12", ""));
    return new JobFacts(
        places,
        places.stream()
            .map(
                at ->
                    facts(
                        drafts.get(at.jobRank()),
                        at.localRank() > 0
                            ? null
                            : new Topology("580", gpus.get(at.node()), links, "")))
            .toList(),
        PeerAccess.FULL);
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

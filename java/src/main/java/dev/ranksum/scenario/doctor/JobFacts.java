package dev.ranksum.scenario.doctor;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.ranksum.device.DeviceInfo;
import dev.ranksum.device.Devices;
import dev.ranksum.device.PeerAccess;
import dev.ranksum.device.Topology;
import dev.ranksum.job.Place;
import dev.ranksum.report.LinkRoute;
import dev.ranksum.scenario.Session;
import dev.ranksum.scenario.frame.ScenarioRunner;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * The facts of every rank.
 *
 * @param hosts the ranks of each host, by its name
 */
record JobFacts(
    List<Place> places,
    List<RankFacts> facts,
    PeerAccess access,
    Map<String, List<Place>> hosts,
    boolean sharesGpus) {
  static final String RANKSUM = "ranksum";
  static final String MPI = "MPI";

  JobFacts(List<Place> places, List<RankFacts> facts, PeerAccess access) {
    this(
        places,
        facts,
        access,
        places.stream().collect(groupingBy(Place::host, LinkedHashMap::new, toList())),
        !facts.getFirst().device().onHost()
            && facts.stream().map(one -> one.device().uuid()).distinct().count() < facts.size());
  }

  /** Collective. */
  static JobFacts survey(Session session, String mpiVersion) {
    List<Place> places = session.ranks().places();
    Place self = places.get(session.ranks().rank());
    LinuxHost linux = LinuxHost.here();
    DeviceInfo device = session.device().info();
    Map<String, String> versions = new LinkedHashMap<>();
    versions.put(RANKSUM, ScenarioRunner.version());
    versions.put("Java", Runtime.version().toString());
    versions.put(MPI, mpiVersion);
    versions.putAll(linux.versions());
    for (var backend : session.backends()) {
      backend.facts().forEach((name, fact) -> versions.put(backend.name() + " " + name, fact));
    }
    List<String> uuids = session.gather(device.uuid());
    List<Place> mates = places.stream().filter(at -> at.host().equals(self.host())).toList();
    Topology topology = null;
    String gpuCpus = "";
    if (!device.onHost()) {
      boolean first = mates.getFirst().equals(self);
      List<String> local = mates.stream().map(at -> uuids.get(at.jobRank())).toList();
      Topology own = first ? Topology.read(local) : new Topology("", List.of(), List.of(), "");
      Topology shared = session.gather(own).get(mates.getFirst().jobRank());
      topology = first ? own : null;
      versions.put("CUDA", Devices.cudaVersion());
      versions.put("NVIDIA driver", shared.driver());
      gpuCpus = gpuIn(shared, device).map(gpu -> linux.cpusNear(gpu.pciBusId())).orElse("");
    }
    versions.values().removeIf(String::isEmpty);
    RankFacts own =
        new RankFacts(
            versions,
            device,
            topology,
            linux.allowedCpus(),
            gpuCpus,
            linux.freeSharedMemory(),
            linux.lockableMemory(),
            linux.ports(),
            linux.usesRdma());
    return new JobFacts(places, session.gather(own), session.device().peerAccess());
  }

  RankFacts of(Place rank) {
    return facts.get(rank.jobRank());
  }

  boolean onGpus() {
    return !facts.getFirst().device().onHost();
  }

  Optional<Topology.Gpu> gpuOf(Place rank) {
    return topologyOf(rank).flatMap(topology -> gpuIn(topology, of(rank).device()));
  }

  Optional<Topology> topologyOf(Place rank) {
    return Optional.ofNullable(
        of(Objects.requireNonNull(hosts.get(rank.host())).getFirst()).topology());
  }

  /** Whether the pair's time is that of some hardware between them, and not of a shared device. */
  boolean isRealLink(RankPair pair) {
    return !pair.low().host().equals(pair.high().host())
        || (onGpus() && !sharesGpus && pair.route() != LinkRoute.BETWEEN_NODES);
  }

  /**
   * The same for pairs of a route that should be equally fast. NVLink widths are alike, so a lost
   * one shows.
   */
  String kindOf(RankPair pair) {
    return switch (pair.route()) {
      case BETWEEN_NODES -> "";
      case TO_HOST -> of(pair.low()).device().name();
      case IN_NODE ->
          of(pair.low()).device().name()
              + " "
              + pathOf(pair)
              + (access.isDirect(pair.jobRanks()) ? "" : " through the host");
    };
  }

  private String pathOf(RankPair pair) {
    List<String> uuids = List.of(of(pair.low()).device().uuid(), of(pair.high()).device().uuid());
    for (Topology.Link link : topologyOf(pair.low()).map(Topology::links).orElse(List.of())) {
      if (uuids.contains(link.first()) && uuids.contains(link.second())) {
        return link.path().startsWith("NV") ? "NV" : link.path();
      }
    }
    return "";
  }

  private static Optional<Topology.Gpu> gpuIn(Topology topology, DeviceInfo device) {
    return topology.gpus().stream().filter(gpu -> gpu.uuid().equals(device.uuid())).findFirst();
  }
}

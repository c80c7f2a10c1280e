package dev.ranksum.scenario.tokens;

import dev.ranksum.device.DeviceInfo;
import dev.ranksum.device.Topology;
import dev.ranksum.job.Place;
import dev.ranksum.scenario.Session;
import dev.ranksum.scenario.timing.Comments;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Prints and records which GPUs ran, and how they are connected. */
final class TopologyPrintout {
  private TopologyPrintout() {}

  /** Collective. */
  static void print(Session session) {
    if (session.device().info().onHost()) {
      Comments.print(session.out(), "Topology: no GPUs");
      return;
    }
    List<DeviceInfo> devices = session.gather(session.device().info());
    for (int rank = 0; rank < devices.size(); rank++) {
      DeviceInfo gpu = devices.get(rank);
      Comments.print(
          session.out(), session.describeRank(rank) + ": " + gpu.name() + ", " + gpu.uuid());
    }
    Map<String, Topology> byHost = read(session, devices);
    session.results().environment(known -> known.topology(byHost));
    byHost.forEach(
        (host, topology) -> {
          String driver = topology.driver().isEmpty() ? "" : ", driver " + topology.driver();
          Comments.print(session.out(), "Topology of " + host + driver);
          topology.lines().forEach(line -> Comments.print(session.out(), "  " + line));
        });
  }

  /** Each host's first rank reads it. */
  private static Map<String, Topology> read(Session session, List<DeviceInfo> devices) {
    List<String> hosts = session.ranks().places().stream().map(Place::host).toList();
    int rank = session.ranks().rank();
    Topology mine = new Topology("", List.of(), List.of(), "");
    if (hosts.indexOf(hosts.get(rank)) == rank) {
      mine =
          Topology.read(
              IntStream.range(0, hosts.size())
                  .filter(other -> hosts.get(other).equals(hosts.get(rank)))
                  .mapToObj(other -> devices.get(other).uuid())
                  .toList());
    }
    List<Topology> all = session.gather(mine);
    Map<String, Topology> byHost = new LinkedHashMap<>();
    hosts.forEach(host -> byHost.put(host, all.get(hosts.indexOf(host))));
    return byHost;
  }
}

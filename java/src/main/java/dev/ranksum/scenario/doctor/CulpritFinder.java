package dev.ranksum.scenario.doctor;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.ranksum.data.Status;
import dev.ranksum.job.Place;
import dev.ranksum.report.LinkRoute;
import dev.ranksum.report.Words;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Explains the bad links of one route by as few nodes, ranks and links as it can. */
final class CulpritFinder {
  private final LinkRoute route;
  private final Map<RankPair, LinkReading> verdicts;
  private final List<Place> places;
  private final Set<RankPair> unexplained = new LinkedHashSet<>();
  private final Set<Place> passedRanks = new HashSet<>();
  private final Set<Integer> passedNodes = new HashSet<>();
  private final Set<Long> passedNodePairs = new HashSet<>();
  private final Map<Integer, List<RankPair>> badByNode = new TreeMap<>();
  private final Map<String, Set<Integer>> nodesByHost = new HashMap<>();
  private final List<Concern> concerns = new ArrayList<>();

  private CulpritFinder(LinkRoute route, Map<RankPair, LinkReading> verdicts, List<Place> places) {
    this.route = route;
    this.verdicts = verdicts;
    this.places = places;
    places.forEach(
        at -> nodesByHost.computeIfAbsent(at.host(), _ -> new HashSet<>()).add(at.node()));
    verdicts.forEach(
        (pair, verdict) -> {
          if (verdict.status() == Status.PASS) {
            passedRanks.addAll(pair.ends());
            passedNodes.addAll(nodesOf(pair));
            passedNodePairs.add(nodePairOf(pair));
          } else {
            unexplained.add(pair);
            nodesOf(pair)
                .forEach(node -> badByNode.computeIfAbsent(node, _ -> new ArrayList<>()).add(pair));
          }
        });
  }

  static List<Concern> of(
      LinkRoute route, Map<RankPair, LinkReading> verdicts, List<Place> places) {
    CulpritFinder finder = new CulpritFinder(route, verdicts, places);
    if (route == LinkRoute.BETWEEN_NODES) {
      finder.blameNetwork();
    }
    if (route != LinkRoute.TO_HOST) {
      finder.blameNodes();
    }
    finder.blameRanks();
    if (route == LinkRoute.BETWEEN_NODES) {
      finder.blameNodePairs();
    }
    for (RankPair pair : List.copyOf(finder.unexplained)) {
      finder.charge("link", null, "the link between " + pair, List.of(pair));
    }
    return finder.concerns;
  }

  private void blameNetwork() {
    if (passedNodes.isEmpty() && badByNode.size() > 2) {
      charge("network", null, "the whole network", List.copyOf(unexplained));
    }
  }

  /** One bad link has two ends, so it takes two to convict either. */
  private void blameNodes() {
    for (int node : badByNode.keySet()) {
      List<RankPair> bad = unexplainedAt(node);
      boolean several =
          route == LinkRoute.IN_NODE
              ? bad.size() > 1
              : bad.stream().map(CulpritFinder::nodePairOf).distinct().count() > 1;
      if (several && !passedNodes.contains(node)) {
        RankPair one = bad.getFirst();
        charge(
            "node", null, "node " + nodeOf(one.low().node() == node ? one.low() : one.high()), bad);
      }
    }
  }

  private void blameRanks() {
    for (Place rank : places) {
      List<RankPair> bad =
          passedRanks.contains(rank)
              ? List.of()
              : unexplainedAt(rank.node()).stream().filter(pair -> pair.has(rank)).toList();
      long witnesses = bad.stream().filter(p -> passedRanks.contains(p.opposite(rank))).count();
      if (route == LinkRoute.TO_HOST ? !bad.isEmpty() : witnesses > 1) {
        charge("rank", rank.jobRank(), rank.toString(), bad);
      }
    }
  }

  private void blameNodePairs() {
    Map<Long, List<RankPair>> byNodes =
        unexplained.stream()
            .filter(pair -> !passedNodePairs.contains(nodePairOf(pair)))
            .collect(groupingBy(CulpritFinder::nodePairOf, LinkedHashMap::new, toList()));
    for (List<RankPair> bad : byNodes.values()) {
      String ends = nodeOf(bad.getFirst().low()) + " and " + nodeOf(bad.getFirst().high());
      charge("link", null, "the link between " + ends, bad);
    }
  }

  private void charge(String kind, @Nullable Integer rank, String subject, List<RankPair> bad) {
    bad.forEach(unexplained::remove);
    RankPair worst =
        bad.stream().max(Comparator.comparing(pair -> verdict(pair).status())).orElseThrow();
    Status status = verdict(worst).status();
    String what =
        switch (status) {
          case SLOW -> "is slow";
          case WRONG -> "corrupts data";
          default -> "is broken";
        };
    String evidence =
        bad.size() == 1 && subject.endsWith(worst.toString())
            ? verdict(worst).fault()
            : "%s, between %s%s"
                .formatted(
                    verdict(worst).fault(),
                    worst,
                    bad.size() == 1 ? "" : ", and " + Words.count(bad.size() - 1, "more bad pair"));
    String text = "%s %s: %s. %s".formatted(subject, what, evidence, remedy(kind, worst, status));
    concerns.add(new Concern(status, kind, rank, text));
  }

  private String remedy(String kind, RankPair pair, Status status) {
    String network =
        status == Status.HANG
            ? "cables, routes, firewalls and MTU"
            : "port rates and error counters (ibstat, ethtool -S), cables and other traffic";
    return switch (route) {
      case TO_HOST ->
          "Check that GPU's PCIe link (nvidia-smi -q), and look for Xid errors in dmesg";
      case IN_NODE ->
          "Check nvidia-smi nvlink -s, the fabric manager, PCIe ACS, and Xid errors in dmesg";
      case BETWEEN_NODES ->
          switch (kind) {
            case "network" -> "Check which network MPI uses, and its " + network;
            case "node" -> "Exclude it, or check its " + network;
            case "rank" -> "Check that rank's adapter and CPU binding, and " + network;
            default ->
                passedRanks.containsAll(pair.ends())
                    ? "Both ends pass with others, so check the path between them: " + network
                    : "It takes a third node to tell which end is at fault. Check " + network;
          };
    };
  }

  private List<RankPair> unexplainedAt(int node) {
    return badByNode.getOrDefault(node, List.of()).stream().filter(unexplained::contains).toList();
  }

  private LinkReading verdict(RankPair pair) {
    return Objects.requireNonNull(verdicts.get(pair));
  }

  /** Its host's name, and its number too where --nodes has split that host. */
  private String nodeOf(Place rank) {
    boolean split = Objects.requireNonNull(nodesByHost.get(rank.host())).size() > 1;
    return split ? rank.host() + "/" + rank.node() : rank.host();
  }

  private static Set<Integer> nodesOf(RankPair pair) {
    return Set.copyOf(List.of(pair.low().node(), pair.high().node()));
  }

  /** A number for the pair's two nodes, in either order. */
  private static long nodePairOf(RankPair pair) {
    long higher = Math.max(pair.low().node(), pair.high().node());
    return higher * (higher + 1) / 2 + Math.min(pair.low().node(), pair.high().node());
  }
}

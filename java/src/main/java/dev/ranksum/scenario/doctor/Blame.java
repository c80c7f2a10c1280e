package dev.ranksum.scenario.doctor;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.ranksum.data.Status;
import dev.ranksum.job.Place;
import dev.ranksum.report.Words;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Explains the bad links of one route by as few nodes, ranks and links as it can. */
final class Blame {
  private final Route route;
  private final Map<Pair, Reading> verdicts;
  private final List<Place> places;
  private final Set<Pair> unexplained = new LinkedHashSet<>();
  private final Set<Place> passedRanks = new HashSet<>();
  private final Set<Integer> passedNodes = new HashSet<>();
  private final Set<Set<Integer>> passedNodePairs = new HashSet<>();
  private final List<Concern> concerns = new ArrayList<>();

  private Blame(Route route, Map<Pair, Reading> verdicts, List<Place> places) {
    this.route = route;
    this.verdicts = verdicts;
    this.places = places;
    verdicts.forEach(
        (pair, verdict) -> {
          if (verdict.status() == Status.PASS) {
            passedRanks.addAll(pair.ends());
            passedNodes.addAll(nodesOf(pair));
            passedNodePairs.add(nodesOf(pair));
          } else {
            unexplained.add(pair);
          }
        });
  }

  static List<Concern> of(Route route, Map<Pair, Reading> verdicts, List<Place> places) {
    Blame blame = new Blame(route, verdicts, places);
    if (route == Route.BETWEEN_NODES) {
      blame.blameNetwork();
    }
    if (route != Route.TO_HOST) {
      blame.blameNodes();
    }
    blame.blameRanks();
    if (route == Route.BETWEEN_NODES) {
      blame.blameNodePairs();
    }
    for (Pair pair : List.copyOf(blame.unexplained)) {
      blame.charge("link", null, "the link between " + pair, List.of(pair));
    }
    return blame.concerns;
  }

  private void blameNetwork() {
    if (passedNodes.isEmpty() && nodesIn(bad(_ -> true)).size() > 2) {
      charge("network", null, "the whole network", bad(_ -> true));
    }
  }

  /** One bad link has two ends, so it takes two to convict either. */
  private void blameNodes() {
    for (int node : nodesIn(bad(_ -> true))) {
      List<Pair> bad = bad(pair -> pair.touchesNode(node));
      boolean several = route == Route.IN_NODE ? bad.size() > 1 : nodesIn(bad).size() > 2;
      if (several && !passedNodes.contains(node)) {
        charge("node", null, "node " + nameOf(node), bad);
      }
    }
  }

  private void blameRanks() {
    for (Place rank : places) {
      List<Pair> bad = passedRanks.contains(rank) ? List.of() : bad(pair -> pair.has(rank));
      long witnesses = bad.stream().filter(p -> passedRanks.contains(p.opposite(rank))).count();
      if (route == Route.TO_HOST ? !bad.isEmpty() : witnesses > 1) {
        charge("rank", rank.jobRank(), rank.toString(), bad);
      }
    }
  }

  private void blameNodePairs() {
    bad(pair -> !passedNodePairs.contains(nodesOf(pair))).stream()
        .collect(groupingBy(Blame::nodesOf, LinkedHashMap::new, toList()))
        .values()
        .forEach(
            bad -> {
              Pair one = bad.getFirst();
              String ends = nameOf(one.low().node()) + " and " + nameOf(one.high().node());
              charge("link", null, "the link between " + ends, bad);
            });
  }

  private void charge(String kind, @Nullable Integer rank, String subject, List<Pair> bad) {
    bad.forEach(unexplained::remove);
    Pair worst =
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

  private String remedy(String kind, Pair pair, Status status) {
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

  private List<Pair> bad(Predicate<Pair> test) {
    return unexplained.stream().filter(test).toList();
  }

  private Reading verdict(Pair pair) {
    return Objects.requireNonNull(verdicts.get(pair));
  }

  /** Its host's name, and its number too where --nodes has split that host. */
  private String nameOf(int node) {
    String host = places.stream().filter(at -> at.node() == node).findFirst().orElseThrow().host();
    boolean split = places.stream().anyMatch(at -> at.host().equals(host) && at.node() != node);
    return split ? host + "/" + node : host;
  }

  private static Set<Integer> nodesOf(Pair pair) {
    return Set.copyOf(List.of(pair.low().node(), pair.high().node()));
  }

  private static List<Integer> nodesIn(List<Pair> pairs) {
    return pairs.stream().flatMap(pair -> nodesOf(pair).stream()).distinct().sorted().toList();
  }
}

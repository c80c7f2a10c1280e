package dev.ranksum.report;

import dev.ranksum.data.Status;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A run's links, summed up for each node that they leave and each route. */
public final class LinksByNode {
  /**
   * One node's links on one route. Each rank counts with its best link, which neither a bad partner
   * nor other traffic spoils, and the node with its worst rank.
   */
  public record NodeLinks(List<Link> links) {
    public Optional<Double> leastGbs() {
      return worstOfTheRanksBest(Link::bandwidthGbs, Comparator.naturalOrder());
    }

    public Optional<Double> mostMicros() {
      return worstOfTheRanksBest(Link::latencyUs, Comparator.reverseOrder());
    }

    /** The link with the worst status. */
    public Link worst() {
      return links.stream().max(Comparator.comparing(Link::status)).orElseThrow();
    }

    public long bad() {
      return links.stream().filter(link -> link.status() != Status.PASS).count();
    }

    private Optional<Double> worstOfTheRanksBest(
        Function<Link, @Nullable Double> figure, Comparator<Double> worstFirst) {
      Map<Integer, Double> best = new TreeMap<>();
      for (Link link : links) {
        Double value = figure.apply(link);
        if (value != null && value > 0 && Double.isFinite(value)) {
          best.merge(link.from(), value, BinaryOperator.maxBy(worstFirst));
        }
      }
      return best.values().stream().min(worstFirst);
    }
  }

  private final List<String> hosts;
  private final int partsOfOneHost;
  private final Map<LinkRoute, Map<String, NodeLinks>> routes = new EnumMap<>(LinkRoute.class);

  public LinksByNode(RunResult run) {
    hosts = run.environment().hosts();
    partsOfOneHost = hosts.stream().distinct().count() == 1 ? run.environment().nodes() : 1;
    for (Link link : run.links()) {
      String node = nodeOf(link.from());
      LinkRoute route =
          link.from() == link.to()
              ? LinkRoute.TO_HOST
              : node.equals(nodeOf(link.to())) ? LinkRoute.IN_NODE : LinkRoute.BETWEEN_NODES;
      routes
          .computeIfAbsent(route, _ -> new LinkedHashMap<>())
          .computeIfAbsent(node, _ -> new NodeLinks(new ArrayList<>()))
          .links()
          .add(link);
    }
  }

  /** By the node's name. */
  public Map<String, NodeLinks> on(LinkRoute route) {
    return routes.getOrDefault(route, Map.of());
  }

  /** The median node's bandwidth. */
  public Optional<Double> typicalBandwidth(LinkRoute route) {
    return median(route, NodeLinks::leastGbs);
  }

  /** The median node's latency. */
  public Optional<Double> typicalLatency(LinkRoute route) {
    return median(route, NodeLinks::mostMicros);
  }

  /** Its host's name, and its number too where --nodes has split that host. */
  public String nodeOf(int rank) {
    if (rank < 0 || rank >= hosts.size()) {
      return "the host of rank " + rank;
    }
    return hosts.get(rank)
        + (partsOfOneHost > 1 ? "/" + (long) rank * partsOfOneHost / hosts.size() : "");
  }

  private Optional<Double> median(LinkRoute route, Function<NodeLinks, Optional<Double>> figure) {
    List<Double> all =
        on(route).values().stream().map(figure).flatMap(Optional::stream).sorted().toList();
    return all.stream().skip(all.size() / 2).findFirst();
  }
}

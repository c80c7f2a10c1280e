package dev.ranksum.transport;

import dev.ranksum.data.RanksumException;
import dev.ranksum.job.Place;
import dev.ranksum.job.Ranks;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * A set of ranks arranged by node, seen from one of them.
 *
 * @param nodes the ranks of each node, both in rising order
 * @param node this rank's index in {@code nodes}
 * @param localRank this rank's index in its node
 */
public record NodeGrid(List<List<Integer>> nodes, int node, int localRank) {
  public static NodeGrid of(Ranks ranks) {
    List<Place> places = ranks.places();
    TreeMap<Integer, List<Integer>> byNode = new TreeMap<>();
    for (int rank = 0; rank < places.size(); rank++) {
      byNode.computeIfAbsent(places.get(rank).node(), _ -> new ArrayList<>()).add(rank);
    }
    List<List<Integer>> nodes = byNode.values().stream().map(List::copyOf).toList();
    int node = byNode.headMap(places.get(ranks.rank()).node()).size();
    return new NodeGrid(nodes, node, nodes.get(node).indexOf(ranks.rank()));
  }

  /** The ranks of this node, this one included, by local rank. */
  public List<Integer> mates() {
    return nodes.get(node);
  }

  /** The rank with this local rank on each node, this one included. The nodes must be equal. */
  public List<Integer> counterparts() {
    return nodes.stream().map(members -> members.get(localRank)).toList();
  }

  public void requireEqualNodes(List<Place> places) {
    if (nodes.stream().map(List::size).distinct().count() > 1) {
      String counts =
          nodes.stream()
              .map(members -> members.size() + " on " + places.get(members.getFirst()).host())
              .collect(Collectors.joining(", "));
      throw RanksumException.unfit(
          "the nodes have unequal numbers of ranks: " + counts,
          "Start the same number on each, for example with mpirun --map-by ppr:8:node");
    }
  }
}

package dev.ranksum.scenario.doctor;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.ranksum.data.RanksumException;
import dev.ranksum.job.Place;
import dev.ranksum.report.LinkRoute;
import dev.ranksum.report.Words;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;

/** Which pairs are tested, and which of them at the same time. */
final class PairSchedule {
  /** Up to this many nodes, all pairs take hardly more rounds than a choice of them. */
  private static final int FEW_NODES = 8;

  /** It takes two partners to name a node, and one of them may be bad itself. */
  private static final int FEWEST_PARTNERS = 3;

  /** Every rank holds every pair's figures. This is 512 nodes of 8. */
  private static final long MOST_PAIRS = 1 << 20;

  private final List<List<Place>> nodes;
  private final boolean allPairs;

  /** Refuses {@code allPairs} for a job that has too many. */
  PairSchedule(List<Place> places, boolean allPairs) {
    nodes =
        List.copyOf(
            places.stream().collect(groupingBy(Place::node, TreeMap::new, toList())).values());
    this.allPairs = allPairs || nodes.size() <= FEW_NODES;
    long pairs = nodePairs() * nodes.stream().mapToInt(List::size).max().orElse(0);
    if (allPairs && pairs > MOST_PAIRS) {
      throw RanksumException.badInput(
          "--all-pairs: this job has %s between nodes, and the limit is %s. Test it in parts"
              .formatted(Words.count(pairs, "link"), Words.count(MOST_PAIRS, "link")));
    }
  }

  /** Every pair in a node; between nodes, the ranks of the same index, as an all-reduce does. */
  List<RankPair> pairs(LinkRoute route) {
    List<RankPair> pairs = new ArrayList<>();
    switch (route) {
      case TO_HOST -> nodes.forEach(node -> node.forEach(at -> pairs.add(RankPair.of(at, at))));
      case IN_NODE ->
          nodes.forEach(node -> roundRobin(node, (a, b) -> pairs.add(RankPair.of(a, b))));
      case BETWEEN_NODES -> {
        BiConsumer<List<Place>, List<Place>> rails =
            (a, b) -> {
              for (int i = 0; i < Math.max(a.size(), b.size()); i++) {
                pairs.add(RankPair.of(a.get(i % a.size()), b.get(i % b.size())));
              }
            };
        if (allPairs) {
          roundRobin(nodes, rails);
        } else {
          hypercube().forEach(two -> rails.accept(nodes.get(two.low), nodes.get(two.high)));
        }
      }
    }
    return pairs;
  }

  /** What a pass does not show, if some pairs of nodes are left out. */
  Optional<String> gap() {
    return allPairs
        ? Optional.empty()
        : Optional.of(
            ("every rank was tested, but only %s of %s: a fault between two nodes alone"
                    + " may be missed without --all-pairs")
                .formatted(
                    Words.count(hypercube().size(), "pair"),
                    Words.count(nodePairs(), "pair") + " of nodes"));
  }

  private long nodePairs() {
    return (long) nodes.size() * (nodes.size() - 1) / 2;
  }

  /** Rounds in which no rank is in two pairs. */
  static List<List<RankPair>> rounds(Collection<RankPair> pairs) {
    List<List<RankPair>> rounds = new ArrayList<>();
    List<BitSet> busy = new ArrayList<>();
    for (RankPair pair : pairs) {
      int low = pair.low().jobRank();
      int high = pair.high().jobRank();
      int round = 0;
      while (round < busy.size() && (busy.get(round).get(low) || busy.get(round).get(high))) {
        round++;
      }
      if (round == busy.size()) {
        rounds.add(new ArrayList<>());
        busy.add(new BitSet());
      }
      rounds.get(round).add(pair);
      busy.get(round).set(low);
      busy.get(round).set(high);
    }
    return rounds;
  }

  private record TwoNodes(int low, int high) {}

  /**
   * The nodes whose numbers differ in one bit: near ones, which share a switch, and far ones. The
   * last nodes may have few such partners, and then also meet those just before them.
   */
  private List<TwoNodes> hypercube() {
    List<TwoNodes> chosen = new ArrayList<>();
    int[] partners = new int[nodes.size()];
    for (int bit = 1; bit < nodes.size(); bit *= 2) {
      for (int high = bit; high < nodes.size(); high++) {
        if ((high & bit) != 0) {
          chosen.add(new TwoNodes(high - bit, high));
          partners[high - bit]++;
          partners[high]++;
        }
      }
    }
    Set<TwoNodes> known = new HashSet<>(chosen);
    for (int high = FEW_NODES; high < nodes.size(); high++) {
      for (int low = high - 1; partners[high] < FEWEST_PARTNERS; low--) {
        if (!known.contains(new TwoNodes(low, high))) {
          chosen.add(new TwoNodes(low, high));
          partners[high]++;
        }
      }
    }
    return chosen;
  }

  /** Visits each pair once, in the order of a tournament's rounds, which packs without gaps. */
  private static <T> void roundRobin(List<T> players, BiConsumer<T, T> match) {
    int turning = players.size() - 1 + players.size() % 2;
    for (int round = 0; round < turning; round++) {
      if (turning < players.size()) {
        match.accept(players.get(round), players.get(turning));
      }
      for (int step = 1; step <= turning / 2; step++) {
        match.accept(
            players.get((round + step) % turning), players.get((round - step + turning) % turning));
      }
    }
  }
}

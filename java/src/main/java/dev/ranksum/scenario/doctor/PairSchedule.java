package dev.ranksum.scenario.doctor;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.ranksum.job.Place;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.List;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.ToIntFunction;

/** Which pairs are tested, and which of them at the same time. */
final class PairSchedule {
  private PairSchedule() {}

  /** Every pair in a node; between nodes, the ranks of the same index, as an all-reduce does. */
  static List<RankPair> pairs(List<Place> places, Route route) {
    List<List<Place>> nodes =
        List.copyOf(
            places.stream().collect(groupingBy(Place::node, TreeMap::new, toList())).values());
    List<RankPair> pairs = new ArrayList<>();
    switch (route) {
      case TO_HOST -> places.forEach(place -> pairs.add(RankPair.of(place, place)));
      case IN_NODE ->
          nodes.forEach(node -> roundRobin(node, (a, b) -> pairs.add(RankPair.of(a, b))));
      case BETWEEN_NODES ->
          roundRobin(
              nodes,
              (a, b) -> {
                for (int i = 0; i < Math.max(a.size(), b.size()); i++) {
                  pairs.add(RankPair.of(a.get(i % a.size()), b.get(i % b.size())));
                }
              });
    }
    return pairs;
  }

  /** Rounds in which no rank is in two pairs. */
  static List<List<RankPair>> rounds(Collection<RankPair> pairs) {
    return pack(pairs, Place::jobRank);
  }

  /** Rounds in which no node is in two pairs, so that none shares an adapter or a bus. */
  static List<List<RankPair>> quietRounds(Collection<RankPair> pairs) {
    return pack(pairs, Place::node);
  }

  private static List<List<RankPair>> pack(
      Collection<RankPair> pairs, ToIntFunction<Place> resource) {
    List<List<RankPair>> rounds = new ArrayList<>();
    List<BitSet> busy = new ArrayList<>();
    for (RankPair pair : pairs) {
      int low = resource.applyAsInt(pair.low());
      int high = resource.applyAsInt(pair.high());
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

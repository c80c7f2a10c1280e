package dev.ranksum.scenario.doctor;

import dev.ranksum.job.Place;
import dev.ranksum.report.LinkRoute;
import java.util.List;

/** Two ranks, the lower first; or one rank twice, for its link to host memory. */
record RankPair(Place low, Place high) {
  static RankPair of(Place one, Place other) {
    return one.jobRank() <= other.jobRank() ? new RankPair(one, other) : new RankPair(other, one);
  }

  LinkRoute route() {
    if (low.equals(high)) {
      return LinkRoute.TO_HOST;
    }
    return low.node() == high.node() ? LinkRoute.IN_NODE : LinkRoute.BETWEEN_NODES;
  }

  List<Place> ends() {
    return List.of(low, high);
  }

  boolean has(Place end) {
    return low.equals(end) || high.equals(end);
  }

  Place opposite(Place end) {
    return low.equals(end) ? high : low;
  }

  @Override
  public String toString() {
    return low.equals(high) ? low + " and its host's memory" : low + " and " + high;
  }

  List<Integer> jobRanks() {
    return List.of(low.jobRank(), high.jobRank());
  }
}

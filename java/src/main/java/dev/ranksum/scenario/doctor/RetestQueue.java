package dev.ranksum.scenario.doctor;

import dev.ranksum.job.Place;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.function.ToIntFunction;

/** Chooses which slow pairs to retest next, since there may be too few rounds for all. */
final class RetestQueue {
  /** One more than it takes to name a node or a rank. */
  private static final int ENOUGH_EVIDENCE = 3;

  private final BitSet passedRanks;
  private final int[] retestsByRank;
  private final int[] retestsByNode;
  private final int[] failuresByNode;
  private final List<RankPair> waiting;

  /** Of pairs that are otherwise equal, the earlier in {@code pairs} goes first. */
  RetestQueue(List<RankPair> pairs, BitSet passedRanks, int ranks) {
    this.passedRanks = passedRanks;
    waiting = new ArrayList<>(pairs);
    retestsByRank = new int[ranks];
    retestsByNode = new int[ranks];
    failuresByNode = new int[ranks];
  }

  boolean isEmpty() {
    return waiting.isEmpty();
  }

  /** Removes as many pairs as can run with no resource in two of them. */
  List<RankPair> takeRound(ToIntFunction<Place> resource) {
    List<RankPair> ordered = new ArrayList<>(waiting);
    ordered.sort(Comparator.comparingInt(this::turnOf));
    List<RankPair> round = new ArrayList<>();
    BitSet busy = new BitSet();
    for (RankPair pair : ordered) {
      int low = resource.applyAsInt(pair.low());
      int high = resource.applyAsInt(pair.high());
      if (!busy.get(low) && !busy.get(high)) {
        busy.set(low);
        busy.set(high);
        round.add(pair);
      }
    }
    waiting.removeAll(new HashSet<>(round));
    return round;
  }

  void record(RankPair pair, boolean passed) {
    for (Place end : pair.ends()) {
      retestsByRank[end.jobRank()]++;
      retestsByNode[end.node()]++;
      if (passed) {
        passedRanks.set(end.jobRank());
      } else {
        failuresByNode[end.node()]++;
      }
    }
  }

  /** First those that could name a culprit, then those whose ends have had the fewest retests. */
  private int turnOf(RankPair pair) {
    int retests = retestsOf(pair.low()) + retestsOf(pair.high());
    return needsEvidence(pair.low()) || needsEvidence(pair.high())
        ? Integer.MIN_VALUE + retests
        : retests;
  }

  private int retestsOf(Place end) {
    return retestsByRank[end.jobRank()] + retestsByNode[end.node()];
  }

  private boolean needsEvidence(Place end) {
    return !passedRanks.get(end.jobRank()) && failuresByNode[end.node()] < ENOUGH_EVIDENCE;
  }
}

package dev.ranksum.scenario.locate.search;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Counts the sound nodes under each node's own switch. Only their jobs tell a bad adapter from a
 * switch that fails at times, and each runs one a round, so no round must waste them.
 */
final class SwitchControls {
  /** So many can spare every other round. */
  private static final int PLENTY = 6;

  private final NodePool pool;
  private final Map<String, Integer> sound = new HashMap<>();
  private final Map<String, Integer> bad = new HashMap<>();

  SwitchControls(NodePool pool, List<Integer> nodes, Set<Integer> neverGood) {
    this.pool = pool;
    for (int node : nodes) {
      (neverGood.contains(node) ? bad : sound).merge(pool.leaf(node), 1, Integer::sum);
    }
  }

  private int soundUnder(int node) {
    return sound.getOrDefault(pool.leaf(node), 0);
  }

  /** How many bad nodes depend on the sound ones of this node's switch, if those are few. */
  int demandOn(int node) {
    return pool.switches.containsKey(pool.leaf(node)) && soundUnder(node) < PLENTY
        ? bad.getOrDefault(pool.leaf(node), 0)
        : 0;
  }

  /** Whether so many more {@code rounds} of pairs cannot tell this bad node from its switch. */
  boolean areTooFewFor(int node, SampleTable pairs, int rounds) {
    if (demandOn(node) == 0 || !pairs.rate(node).always()) {
      return false;
    }
    List<Integer> members = pool.switches.getOrDefault(pool.leaf(node), List.of());
    int passed = members.stream().mapToInt(each -> pairs.rate(each).good()).sum();
    // Each bad node must also run beside one of them once.
    int controls = Math.max(0, passed + soundUnder(node) * rounds - demandOn(node));
    long witnessed =
        pairs.of(node).filter(job -> pairs.rate(job.partnerOf(node)).good() > 0).count();
    int own = (int) witnessed + rounds;
    double odds = new FailureRate(own, own).oddsAgainstOneRate(new FailureRate(0, controls));
    return odds * pool.risk < 1;
  }

  /** After one round, a sound node may look bad because its partner is. */
  boolean mayHaveSoundNode(int node) {
    return soundUnder(node) > 0 || (pool.lastRound() == 1 && demandOn(node) <= 2);
  }
}

package dev.ranksum.scenario.locate.search;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Pairs nodes off for one round. Rounds take turns: neighbours, which measures the nodes, and then
 * opposite halves of the fleet, which crosses the switches. Among many switches that round comes
 * first, since a bad node spoils the job of a neighbour, which is one of its few controls.
 */
final class PairPlanner {
  /** How many nodes are considered as a partner, on each side of the best place. */
  private static final int CHOICE = 16;

  /** Switches that give partners to crossing jobs. With fewer, slow jobs could set the standard. */
  private static final int LEAST_HOSTS = 8;

  private final NodePool pool;
  private final Set<Integer> doubted;
  private final SwitchControls controls;
  private final boolean nearRound;
  private final Random random;
  private final Map<Integer, List<Integer>> partners = new HashMap<>();
  private final List<List<Integer>> planned = new ArrayList<>();

  /** Nodes that are paired among themselves: as neighbours, or by opposite halves. */
  private record Group(String model, boolean near, String leaf) {}

  PairPlanner(NodePool pool, Set<Integer> doubted, SwitchControls controls) {
    this.pool = pool;
    this.doubted = doubted;
    this.controls = controls;
    List<JobOutcome> pairs = pool.jobs.stream().filter(job -> job.nodes().size() == 2).toList();
    for (JobOutcome job : pairs) {
      partnersOf(job.nodes().getFirst()).add(job.nodes().getLast());
      partnersOf(job.nodes().getLast()).add(job.nodes().getFirst());
    }
    long rounds = pairs.stream().map(JobOutcome::round).distinct().count();
    nearRound = rounds % 2 == (pool.switches.size() > LEAST_HOSTS ? 1 : 0);
    random = new Random(pool.lastRound());
  }

  boolean isNearRound() {
    return nearRound;
  }

  /** Each wanted pair is taken if its nodes are free, and were not together last time. */
  List<List<Integer>> plan(List<Integer> nodes, List<List<Integer>> wanted) {
    Set<Integer> free = new TreeSet<>(nodes);
    for (List<Integer> pair : wanted) {
      if (free.containsAll(pair) && !wereLastTogether(pair)) {
        pair.forEach(free::remove);
        planned.add(pair);
      }
    }
    if (free.size() % 2 == 1) {
      free.remove(
          Collections.max(
              free,
              // Three nodes have controls only while the doubted one sits out.
              Comparator.comparing((Integer node) -> nodes.size() > 3 && isSpare(node))
                  .thenComparing(node -> partnersOf(node).size())
                  .thenComparing(node -> !doubted.contains(node))
                  .thenComparing(node -> node)));
    }
    List<Integer> odd = new ArrayList<>();
    groups(free).forEach((group, members) -> odd.addAll(pairOff(members, group.near())));
    Collections.sort(odd);
    pairOff(odd, nearRound);
    return planned;
  }

  private boolean isSpare(int node) {
    return !doubted.contains(node) && controls.demandOn(node) == 0;
  }

  private boolean wereLastTogether(List<Integer> pair) {
    return pair.stream()
        .map(this::partnersOf)
        .anyMatch(earlier -> !earlier.isEmpty() && pair.contains(earlier.getLast()));
  }

  private List<Integer> partnersOf(int node) {
    return partners.computeIfAbsent(node, _ -> new ArrayList<>());
  }

  /** By GPU model, and for neighbours by switch. A node of unknown model goes with the last. */
  private Map<Group, List<Integer>> groups(Set<Integer> free) {
    Map<Group, List<Integer>> groups = new LinkedHashMap<>();
    Set<String> crossing = crossingLeaves(free);
    String model =
        free.stream().map(this::modelToMatch).filter(m -> !m.isEmpty()).findFirst().orElse("");
    for (int node : free) {
      boolean near = nearRound && !crossing.contains(pool.leaf(node));
      model = modelToMatch(node).isEmpty() ? model : modelToMatch(node);
      groups
          .computeIfAbsent(
              new Group(model, near, near ? pool.leaf(node) : ""), _ -> new ArrayList<>())
          .add(node);
    }
    return groups;
  }

  /** The only two nodes of a model would otherwise never part, and tell nothing of either. */
  private String modelToMatch(int node) {
    return doubted.contains(node) && pool.hasRareModel(node) ? "" : pool.model(node);
  }

  /** Switches with few controls are crossed in every round, and some others give them partners. */
  private Set<String> crossingLeaves(Set<Integer> nodes) {
    Set<String> crossing = new HashSet<>();
    Set<String> spare = new TreeSet<>();
    for (int node : nodes) {
      if (controls.demandOn(node) == 0) {
        spare.add(pool.leaf(node));
      } else if (controls.mayHaveSoundNode(node)) {
        crossing.add(pool.leaf(node));
      }
    }
    // Half stay neighbours, or a slow job inside a switch would have no like.
    int hosts = Math.min(Math.max(crossing.size(), LEAST_HOSTS), spare.size() / 2);
    if (crossing.isEmpty() || hosts < LEAST_HOSTS) {
      return Set.of();
    }
    List<String> drawn = new ArrayList<>(spare);
    Collections.shuffle(drawn, random);
    crossing.addAll(drawn.subList(0, hosts));
    return crossing;
  }

  /** Doubted nodes choose first. Returns the node that is left over, if one is. */
  private List<Integer> pairOff(List<Integer> group, boolean near) {
    int half = group.size() / 2;
    NavigableSet<Integer> low = new TreeSet<>(near ? group : group.subList(0, half));
    NavigableSet<Integer> high = near ? low : new TreeSet<>(group.subList(half, group.size()));
    List<Integer> left = new ArrayList<>();
    // A switch that has nodes in both halves chooses while there is still a choice.
    List<Integer> order = new ArrayList<>(near ? group : group.subList(0, half).reversed());
    order.addAll(near ? List.of() : high);
    order.sort(Comparator.comparing(each -> !doubted.contains(each)));
    for (int node : order) {
      NavigableSet<Integer> choice = low.contains(node) ? high : low;
      if (!low.remove(node) && !high.remove(node)) {
        continue;
      }
      if (choice.isEmpty()) {
        left.add(node);
        continue;
      }
      int place = near ? node : random.nextInt(choice.first(), choice.last() + 1);
      int partner = bestPartner(node, choice, place, near);
      choice.remove(partner);
      planned.add(List.of(node, partner));
    }
    return left;
  }

  /** Of those that cost least, the nearest to {@code place}. */
  private int bestPartner(int node, NavigableSet<Integer> choice, int place, boolean near) {
    List<Integer> candidates =
        Stream.concat(
                choice.tailSet(place, true).stream().limit(CHOICE),
                choice.headSet(place, false).descendingSet().stream().limit(CHOICE))
            .sorted(Comparator.comparingInt(other -> Math.abs(other - place)))
            .toList();
    return candidates.stream()
        .filter(other -> cost(node, other, near) == 0)
        .findFirst()
        .orElseGet(
            () ->
                Collections.min(
                    candidates, Comparator.comparingInt(other -> cost(node, other, near))));
  }

  /**
   * A job of two doubted nodes tells least, then one that should cross a switch and does not, then
   * one that repeats a pair or uses up a scarce control.
   */
  private int cost(int node, int other, boolean near) {
    boolean crossesNothing =
        !near && !pool.leaf(node).isEmpty() && pool.leaf(node).equals(pool.leaf(other));
    return 2 * Collections.frequency(partnersOf(node), other)
        + (crossesNothing ? 3 : 0)
        + (doubted.contains(node) && doubted.contains(other) ? 5 : 0)
        + (doubted.contains(node) ? Math.min(2, controls.demandOn(other)) : 0);
  }
}

package dev.ranksum.scenario.locate.search;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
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
 * opposite halves of the fleet, which crosses the switches.
 */
final class PairPlanner {
  /** How many nodes are considered as a partner, on each side of the best place. */
  private static final int CHOICE = 16;

  private final NodePool pool;
  private final Set<Integer> doubted;
  private final boolean near;
  private final Random random;
  private final Map<Integer, List<Integer>> partners = new HashMap<>();
  private final List<List<Integer>> planned = new ArrayList<>();

  PairPlanner(NodePool pool, Set<Integer> doubted) {
    this.pool = pool;
    this.doubted = doubted;
    List<JobOutcome> pairs = pool.jobs.stream().filter(job -> job.nodes().size() == 2).toList();
    for (JobOutcome job : pairs) {
      partnersOf(job.nodes().getFirst()).add(job.nodes().getLast());
      partnersOf(job.nodes().getLast()).add(job.nodes().getFirst());
    }
    near = pairs.stream().map(JobOutcome::round).distinct().count() % 2 == 0;
    random = new Random(pool.lastRound());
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
              Comparator.comparing((Integer node) -> partnersOf(node).size())
                  .thenComparing(node -> !doubted.contains(node))
                  .thenComparing(node -> node)));
    }
    List<Integer> odd = new ArrayList<>();
    groups(free).forEach(group -> odd.addAll(pairOff(group)));
    Collections.sort(odd);
    pairOff(odd);
    return planned;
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
  private List<List<Integer>> groups(Set<Integer> nodes) {
    Map<List<String>, List<Integer>> groups = new LinkedHashMap<>();
    String model = nodes.stream().map(pool::model).filter(m -> !m.isEmpty()).findFirst().orElse("");
    for (int node : nodes) {
      model = pool.model(node).isEmpty() ? model : pool.model(node);
      groups
          .computeIfAbsent(List.of(model, near ? pool.leaf(node) : ""), _ -> new ArrayList<>())
          .add(node);
    }
    return List.copyOf(groups.values());
  }

  /** Doubted nodes choose first. Returns the node that is left over, if one is. */
  private List<Integer> pairOff(List<Integer> group) {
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
      int partner =
          Stream.concat(
                  choice.tailSet(place, true).stream().limit(CHOICE),
                  choice.headSet(place, false).descendingSet().stream().limit(CHOICE))
              .min(
                  Comparator.comparing((Integer other) -> cost(node, other))
                      .thenComparing(other -> Math.abs(other - place)))
              .orElseThrow();
      choice.remove(partner);
      planned.add(List.of(node, partner));
    }
    return left;
  }

  /** A job of two doubted nodes tells least, then one that should cross a switch and does not. */
  private int cost(int node, int other) {
    boolean crossesNothing =
        !near && !pool.leaf(node).isEmpty() && pool.leaf(node).equals(pool.leaf(other));
    return 2 * Collections.frequency(partnersOf(node), other)
        + (crossesNothing ? 3 : 0)
        + (doubted.contains(node) && doubted.contains(other) ? 5 : 0);
  }
}

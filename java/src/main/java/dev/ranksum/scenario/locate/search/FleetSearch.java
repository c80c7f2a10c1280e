package dev.ranksum.scenario.locate.search;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The state of a search, worked out afresh from the fleet and the jobs so far. */
public final class FleetSearch {
  public static final double DEFAULT_RISK = 1e-5;

  private final List<PoolSearch> pools = new ArrayList<>();
  private final List<JobOutcome> jobs;
  private final int rounds;

  /**
   * Takes the jobs in the order of their rounds.
   *
   * @param fleet with the nodes of each switch next to each other
   * @param slowLimit how many times the usual time is still not slow
   * @param risk the chance that is allowed of naming a node for failures that strike at random
   */
  public FleetSearch(List<FleetNode> fleet, List<JobOutcome> jobs, double slowLimit, double risk) {
    this.jobs = jobs;
    rounds = jobs.isEmpty() ? 0 : jobs.getLast().round();
    IntStream.range(0, fleet.size())
        .boxed()
        .collect(groupingBy(node -> fleet.get(node).ranks(), TreeMap::new, toList()))
        .forEach(
            (ranks, nodes) -> {
              List<JobOutcome> own =
                  jobs.stream()
                      .filter(job -> fleet.get(job.nodes().getFirst()).ranks() == ranks)
                      .toList();
              pools.add(new PoolSearch(new NodePool(fleet, nodes, own, risk), slowLimit));
            });
  }

  /** The nodes of each job of the next round, which share none. Empty when the search is over. */
  public List<List<Integer>> nextRound(boolean timeLeft) {
    return pools.stream().flatMap(pool -> pool.next(timeLeft).stream()).map(this::turned).toList();
  }

  /** Nodes take turns at rank 0, so that a library's fault on one rank stays on no node. */
  private List<Integer> turned(List<Integer> nodes) {
    List<Integer> turned = new ArrayList<>(nodes);
    // Groups are repeated every second or fourth round, so the round's own number would not do.
    Collections.rotate(turned, nodes.size() > 2 ? rounds + rounds / 4 : rounds / 2);
    return turned;
  }

  public List<FleetFault> faults() {
    return pools.stream().flatMap(pool -> pool.faults().stream()).toList();
  }

  /** The nodes that have passed a job, and that no fault casts doubt on. */
  public Set<Integer> passed() {
    Set<Integer> passed = worked(pool -> !pool.isOddOneOut());
    for (FleetFault fault : faults()) {
      Set<Integer> nodes = Set.copyOf(fault.nodes());
      switch (fault.reach()) {
        case NODE, SUSPECT, LIBRARY -> passed.removeAll(nodes);
        case SWITCH ->
            jobs.stream()
                .filter(job -> job.failed() && nodes.containsAll(job.nodes()))
                .forEach(job -> job.nodes().forEach(passed::remove));
        case PAIR, SCALE -> {}
      }
    }
    return passed;
  }

  /** The nodes that passed alone, and have a number of ranks that no other has. */
  public Set<Integer> unpaired() {
    return worked(PoolSearch::isOddOneOut);
  }

  private Set<Integer> worked(Predicate<PoolSearch> which) {
    return pools.stream().filter(which).flatMap(PoolSearch::worked).collect(Collectors.toSet());
  }

  /** The nodes, of those not at fault, whose speed was judged. */
  public Set<Integer> timed() {
    return pools.stream().flatMap(PoolSearch::timed).collect(Collectors.toSet());
  }
}

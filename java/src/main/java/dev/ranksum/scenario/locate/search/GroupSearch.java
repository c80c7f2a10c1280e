package dev.ranksum.scenario.locate.search;

import dev.ranksum.scenario.locate.search.FleetFault.Reach;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Runs the nodes that passed in pairs all together, and narrows a failure down by halves. Three
 * ways to halve a group keep every pair of its nodes together once.
 */
final class GroupSearch {
  /** How often all halves must pass: if the group always fails, and if it only does at times. */
  private static final int STEADY_PASSES = 2;

  private static final int UNSTEADY_PASSES = 3;

  /** The jobs to run next; none when the search is over. */
  final List<List<Integer>> next = new ArrayList<>();

  /** What is known so far. */
  final List<FleetFault> faults = new ArrayList<>();

  private final Map<Set<Integer>, List<JobOutcome>> jobs = new HashMap<>();

  GroupSearch(NodePool pool, List<Integer> nodes) {
    pool.jobs.forEach(
        job -> jobs.computeIfAbsent(Set.copyOf(job.nodes()), _ -> new ArrayList<>()).add(job));
    if (nodes.size() > 1 && runs(nodes).isEmpty()) {
      next.add(nodes);
    } else if (nodes.size() > 2 && failed(nodes)) {
      narrow(nodes);
    }
  }

  private void narrow(List<Integer> group) {
    List<Integer> failedHalf =
        IntStream.range(1, 4)
            .mapToObj(way -> halves(group, way))
            .flatMap(List::stream)
            .filter(half -> half.size() > 2 && failed(half))
            .findFirst()
            .orElse(List.of());
    if (!failedHalf.isEmpty()) {
      narrow(failedHalf);
      return;
    }
    boolean steady = runs(group).stream().allMatch(JobOutcome::failed);
    for (int pass = 1;
        pass <= (steady ? STEADY_PASSES : UNSTEADY_PASSES) && next.isEmpty();
        pass++) {
      int wanted = pass;
      for (int way = 1; way < 4 && next.isEmpty(); way++) {
        halves(group, way).stream().filter(half -> runs(half).size() < wanted).forEach(next::add);
      }
      if (next.isEmpty() && runs(group).size() <= pass) {
        next.add(group);
      }
    }
    List<JobSample> samples = runs(group).stream().map(JobSample::ofFailure).toList();
    faults.add(FleetFault.of(Reach.SCALE, "", group, samples));
    suspects(group, steady)
        .forEach(node -> faults.add(FleetFault.of(Reach.SUSPECT, "", List.of(node), samples)));
  }

  /** All of the group if others as large pass; otherwise the node that every failure points to. */
  private List<Integer> suspects(List<Integer> group, boolean steady) {
    Set<Integer> members = Set.copyOf(group);
    if (jobs.entrySet().stream()
        .filter(each -> each.getKey().size() >= group.size())
        .filter(each -> Collections.disjoint(each.getKey(), members))
        .anyMatch(each -> each.getValue().stream().noneMatch(JobOutcome::failed))) {
      return group;
    }
    List<JobOutcome> failures = runs(group).stream().filter(JobOutcome::failed).toList();
    List<Integer> pointed =
        failures.stream()
            .map(JobOutcome::culprit)
            .filter(Objects::nonNull)
            .map(JobOutcome.RankOnNode::node)
            .distinct()
            .toList();
    return pointed.size() == 1 && (failures.size() > 1 || !steady) ? pointed : List.of();
  }

  /** The first quarter with the quarter numbered {@code way}, and the other two. */
  private static List<List<Integer>> halves(List<Integer> group, int way) {
    List<List<Integer>> halves = List.of(new ArrayList<>(), new ArrayList<>());
    for (int i = 0; i < group.size(); i++) {
      int quarter = i * 4 / group.size();
      halves.get(quarter == 0 || quarter == way ? 0 : 1).add(group.get(i));
    }
    return halves.stream().filter(half -> half.size() > 1).toList();
  }

  private List<JobOutcome> runs(List<Integer> group) {
    return jobs.getOrDefault(Set.copyOf(group), List.of());
  }

  private boolean failed(List<Integer> group) {
    return runs(group).stream().anyMatch(JobOutcome::failed);
  }
}

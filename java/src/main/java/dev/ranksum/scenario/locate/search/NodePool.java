package dev.ranksum.scenario.locate.search;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The nodes that have equally many ranks, and their jobs. Only these are put in jobs together. */
final class NodePool {
  final List<FleetNode> fleet;

  /** In the fleet's order. */
  final List<Integer> nodes;

  final List<JobOutcome> jobs;

  /** The chance that is allowed of naming some node of the fleet by luck. */
  final double risk;

  /** The nodes under each switch that does not have them all. */
  final Map<String, List<Integer>> switches = new TreeMap<>();

  private final Map<Integer, String> models = new HashMap<>();

  NodePool(List<FleetNode> fleet, List<Integer> nodes, List<JobOutcome> jobs, double risk) {
    this.risk = risk;
    this.fleet = fleet;
    this.nodes = nodes;
    this.jobs = jobs;
    for (int node : nodes) {
      for (String name : fleet.get(node).switches()) {
        switches.computeIfAbsent(name, _ -> new ArrayList<>()).add(node);
      }
    }
    switches.values().removeIf(members -> members.size() == nodes.size());
    for (JobOutcome job : jobs) {
      for (int i = 0; i < job.models().size(); i++) {
        models.put(job.nodes().get(i), job.models().get(i));
      }
    }
  }

  /** Whether it is one node that has no partner, though the fleet has others. */
  boolean isOddOneOut() {
    return nodes.size() == 1 && fleet.size() > 1;
  }

  /** Empty until one of the node's jobs has said. */
  String model(int node) {
    return models.getOrDefault(node, "");
  }

  /** Whether at most two nodes have its model. */
  boolean hasRareModel(int node) {
    return models.values().stream().filter(model(node)::equals).skip(2).findAny().isEmpty();
  }

  String leaf(int node) {
    return fleet.get(node).leaf();
  }

  boolean isUnder(int node, String name) {
    return fleet.get(node).switches().contains(name);
  }

  boolean crosses(JobSample sample) {
    return !leaf(sample.nodes().getFirst()).equals(leaf(sample.nodes().getLast()));
  }

  int lastRound() {
    return jobs.isEmpty() ? 0 : jobs.getLast().round();
  }
}

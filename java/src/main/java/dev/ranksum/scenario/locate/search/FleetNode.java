package dev.ranksum.scenario.locate.search;

import java.util.List;

/**
 * A node to be tested. The search knows it by its place in the fleet's list.
 *
 * @param switches those above it, from its own up; none where the topology is not known
 */
public record FleetNode(String name, int ranks, List<String> switches) {
  String leaf() {
    return switches.isEmpty() ? "" : switches.getFirst();
  }
}

package dev.ranksum.scenario.locate;

import dev.ranksum.data.RanksumException;
import dev.ranksum.job.LaunchVariables;
import dev.ranksum.scenario.jobs.JobLauncher.Host;
import dev.ranksum.scenario.locate.search.FleetNode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * The nodes to search, with those of each switch next to each other.
 *
 * @param hosts how to start ranks on each node; empty if the nodes are all this machine
 * @param unused the hostfile's hosts that {@code -np} leaves with no rank
 */
public record Fleet(List<FleetNode> nodes, List<Host> hosts, List<String> unused) {
  private static final int MOST_NODES = 16_384;

  /** This machine as {@code node-0}, {@code node-1} and so on. */
  public static Fleet split(int ranks, int count) {
    int each = share(ranks, count);
    return new Fleet(
        IntStream.range(0, count)
            .mapToObj(i -> new FleetNode("node-" + i, each, List.of()))
            .toList(),
        List.of(),
        List.of());
  }

  /** The hosts of the Slurm allocation, or else this machine. */
  public static Fleet allocated(int ranks) {
    List<String> names = Slurm.allocation();
    if (names.isEmpty()) {
      return new Fleet(
          List.of(new FleetNode(LaunchVariables.host(), ranks, List.of())), List.of(), List.of());
    }
    int each = share(ranks, names.size());
    return of(names.stream().map(name -> new Host(name, each)).toList(), List.of());
  }

  /** The hosts of lines such as {@code me@host slots=8 port=22}, filled in order. */
  public static Fleet listed(int ranks, List<String> lines) {
    List<Host> hosts = new ArrayList<>();
    List<String> unused = new ArrayList<>();
    int left = ranks;
    for (String line : lines) {
      String[] words = line.split(" ", -1);
      String name = words[0].replaceFirst(".*@", "");
      int own = Math.min(left, Integer.parseInt(words[1].substring("slots=".length())));
      left -= own;
      words[1] = "slots=" + own;
      if (own == 0) {
        unused.add(name);
      } else {
        hosts.add(new Host(name, own, String.join(" ", words)));
      }
    }
    requireFewEnough(hosts.size());
    return of(hosts, unused);
  }

  private static Fleet of(List<Host> hosts, List<String> unused) {
    Map<String, List<String>> switches = Slurm.switchesByNode();
    List<Host> sorted =
        hosts.stream()
            .sorted(
                Comparator.comparing(
                    host ->
                        String.join(" ", switches.getOrDefault(host.name(), List.of()).reversed())))
            .toList();
    return new Fleet(
        sorted.stream()
            .map(
                host ->
                    new FleetNode(
                        host.name(), host.ranks(), switches.getOrDefault(host.name(), List.of())))
            .toList(),
        sorted,
        unused);
  }

  private static int share(int ranks, int nodes) {
    requireFewEnough(nodes);
    if (ranks % nodes != 0) {
      throw RanksumException.badInput(
          "-np counts the ranks of all %s nodes, so it takes a multiple of %1$s, not %s"
              .formatted(nodes, ranks));
    }
    return ranks / nodes;
  }

  private static void requireFewEnough(int nodes) {
    if (nodes > MOST_NODES) {
      throw RanksumException.badInput(
          "locate searches up to " + MOST_NODES + " nodes, not " + nodes);
    }
  }

  public boolean isOneMachine() {
    return hosts.isEmpty();
  }

  String name(int node) {
    return nodes.get(node).name();
  }

  /** Such as {@code a and b}, or {@code 16 nodes from a to p}. */
  String describe(List<Integer> some) {
    List<String> names = some.stream().sorted().map(this::name).toList();
    return names.size() <= 2
        ? String.join(" and ", names)
        : "%s nodes from %s to %s".formatted(names.size(), names.getFirst(), names.getLast());
  }
}

package dev.ranksum.scenario.locate.search;

import dev.ranksum.data.Status;
import dev.ranksum.scenario.locate.search.FleetFault.Reach;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Nodes whose jobs take no time to run. Every time has 3% of noise, and crossing a switch costs.
 */
final class SimulatedFleet {
  static final List<Status> WAYS = List.of(Status.WRONG, Status.HANG, Status.ERROR, Status.SLOW);

  private record Planted(Predicate<List<Integer>> strikes, Status way, double chance) {}

  final int size;
  final Random random;
  final List<JobOutcome> jobs = new ArrayList<>();
  int leaf = 16;
  boolean topologyKnown;
  double jitter = 0.03;
  IntFunction<String> model = _ -> "H100";
  IntFunction<Integer> ranks = _ -> 8;
  double risk = FleetSearch.DEFAULT_RISK;
  int rounds;
  FleetSearch search;

  private final List<Planted> faults = new ArrayList<>();
  private final Map<Integer, Planted> ofNode = new HashMap<>();

  SimulatedFleet(int size, long seed) {
    this.size = size;
    random = new Random(seed);
    topologyKnown = random.nextBoolean();
  }

  List<Integer> pick(int count) {
    List<Integer> all = new ArrayList<>(IntStream.range(0, size).boxed().toList());
    Collections.shuffle(all, random);
    return all.subList(0, count);
  }

  /** How many nodes under this one's switch are not {@code bad}. */
  int soundNeighbours(int node, List<Integer> bad) {
    return (int)
        IntStream.range(0, size)
            .filter(other -> other / leaf == node / leaf && !bad.contains(other))
            .count();
  }

  Status anyWay() {
    return WAYS.get(random.nextInt(WAYS.size()));
  }

  Status anyFailure() {
    return WAYS.get(random.nextInt(WAYS.size() - 1));
  }

  /** A node that is not bad {@code alone} has a bad adapter. */
  void breakNode(int node, Status way, boolean alone, double chance) {
    ofNode.put(node, new Planted(nodes -> alone || nodes.size() > 1, way, chance));
  }

  void plant(Predicate<List<Integer>> strikes, Status way, double chance) {
    faults.add(new Planted(strikes, way, chance));
  }

  /** A bad uplink strikes only jobs that leave the switch. */
  void breakSwitch(int number, boolean uplink, Status way, double chance) {
    plant(
        nodes -> {
          long under = nodes.stream().filter(node -> node / leaf == number).count();
          return under > 0 && (uplink ? under < nodes.size() : nodes.size() > 1);
        },
        way,
        chance);
  }

  SimulatedFleet run() {
    return run(200);
  }

  SimulatedFleet run(int mostRounds) {
    List<FleetNode> fleet =
        IntStream.range(0, size)
            .mapToObj(
                node ->
                    new FleetNode(
                        "n" + node,
                        ranks.apply(node),
                        topologyKnown
                            ? List.of("leaf" + node / leaf, "spine" + node / leaf / 8)
                            : List.of()))
            .toList();
    while (true) {
      search = new FleetSearch(fleet, jobs, 1.25, risk);
      List<List<Integer>> round = search.nextRound(true);
      if (round.isEmpty() || rounds == mostRounds) {
        return this;
      }
      rounds++;
      List<Integer> used = round.stream().flatMap(List::stream).toList();
      if (Set.copyOf(used).size() < used.size()) {
        throw new AssertionError("a node is in two jobs of " + round);
      }
      round.forEach(nodes -> jobs.add(outcome(nodes)));
    }
  }

  private JobOutcome outcome(List<Integer> nodes) {
    List<Planted> present = new ArrayList<>(faults);
    nodes.stream().filter(ofNode::containsKey).map(ofNode::get).forEach(present::add);
    Status status =
        present.stream()
            .filter(fault -> fault.strikes().test(nodes) && random.nextDouble() < fault.chance())
            .map(Planted::way)
            .reduce(Status.PASS, Status::worst);
    List<String> models = nodes.stream().map(model::apply).toList();
    double micros =
        (models.contains("A100") ? 2000 : 1000)
            * (nodes.getFirst() / leaf == nodes.getLast() / leaf ? 1 : 1.05)
            * Math.exp(jitter * random.nextGaussian())
            * (status == Status.SLOW ? 1.8 : 1);
    boolean ran = status == Status.PASS || status == Status.SLOW;
    return new JobOutcome(
        rounds,
        nodes,
        ran ? Status.PASS : status,
        status == Status.ERROR ? List.of() : models,
        ran ? Map.of("32 MiB", micros) : Map.of(),
        ran ? 1 : 0,
        null,
        "");
  }

  List<FleetFault> found(Reach reach) {
    return search.faults().stream().filter(fault -> fault.reach() == reach).toList();
  }

  Set<Integer> nodes(Reach reach) {
    Set<Integer> nodes = new TreeSet<>();
    found(reach).forEach(fault -> nodes.addAll(fault.nodes()));
    return nodes;
  }

  List<Reach> reaches() {
    return search.faults().stream().map(FleetFault::reach).distinct().toList();
  }
}

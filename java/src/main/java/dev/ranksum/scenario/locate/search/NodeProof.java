package dev.ranksum.scenario.locate.search;

import static java.util.stream.Collectors.groupingBy;

import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** What it takes to name a node. Each rule rules out one other cause of its bad jobs. */
record NodeProof(
    NodePool pool,
    SampleTable pairs,
    SampleTable solos,
    OddsAgainstLuck pairOdds,
    OddsAgainstLuck soloOdds) {
  /** With fewer, faults of single pairs could account for it. */
  static final int PARTNERS = 3;

  /** Luck has this many tries at each node: failures and slowness, alone and in pairs. */
  private static final int TRIES = 4;

  boolean names(int node) {
    return (isBadAlone(node) && isNotItsModel(node, solos))
        || (isBadInPairs(node) && isNotItsModel(node, pairs));
  }

  boolean isBadAlone(int node) {
    return solos.suspects.contains(node) && isNoLuck(soloOdds.of(node, _ -> true));
  }

  private boolean isBadInPairs(int node) {
    if (!pairs.suspects.contains(node)) {
      return false;
    }
    List<JobSample> own = countedJobs(node);
    if (own.isEmpty()) {
      return false;
    }
    FailureRate rate = FailureRate.of(own.stream());
    // Three nodes make one pair at a time, so their controls are in other rounds.
    double odds =
        pool.nodes.size() == 3
            ? rate.oddsAgainstOneRate(pairs.controlsWithout(node))
            : pairOdds.of(node, own::contains);
    return isNoLuck(odds)
        && (pool.leaf(node).isEmpty() ? isNoIsland(node) : isNotItsSwitch(node, rate));
  }

  /** The node's jobs beside nodes that pass without it; none if it was bad beside too few. */
  private List<JobSample> countedJobs(int node) {
    List<JobSample> witnessed =
        pairs.of(node).filter(sample -> isWitness(sample.partnerOf(node))).toList();
    List<List<JobSample>> badByPartner =
        witnessed.stream()
            .filter(JobSample::bad)
            .collect(groupingBy(sample -> sample.partnerOf(node)))
            .values()
            .stream()
            .sorted(Comparator.comparing(samples -> -samples.size()))
            .toList();
    long witnesses = pool.nodes.stream().filter(this::isWitness).limit(PARTNERS).count();
    if (badByPartner.size() < Math.max(2, witnesses)) {
      return List.of();
    }
    // One bad pair that was tried often must not make up the number.
    List<JobSample> excess =
        badByPartner.getFirst().stream().skip(badByPartner.get(1).size() + 1).toList();
    return witnessed.stream().filter(sample -> !excess.contains(sample)).toList();
  }

  private boolean isNoLuck(double odds) {
    return odds >= oddsToName();
  }

  private double oddsToName() {
    return TRIES * pool.fleet.size() / pool.risk;
  }

  /** How far the node's pairs have gone in ruling out luck: 1 is all the way. */
  double progressInPairs(int node) {
    return Math.log(pairOdds.of(node, countedJobs(node)::contains)) / Math.log(oddsToName());
  }

  private boolean isWitness(int node) {
    return pairs.rate(node).good() > 0 && !pairs.suspects.contains(node);
  }

  private boolean isNotItsSwitch(int node, FailureRate own) {
    return wasBadInside(node)
        && pool.fleet.get(node).switches().stream()
            .filter(pool.switches::containsKey)
            .map(pool.switches::get)
            .allMatch(members -> isWorseThan(pairs.controlsOf(members, node), own));
  }

  /** Routes are fixed by destination, so a bad cable between switches may strike just one node. */
  private boolean wasBadInside(int node) {
    return pairs.badPartners(node).stream()
        .anyMatch(other -> pool.leaf(other).equals(pool.leaf(node)) && isWitness(other));
  }

  /** The nodes of its own switch, beside one of which a suspect must yet be bad. */
  Stream<Integer> wantedNeighbours(int node) {
    return pairs.suspects.contains(node) && !wasBadInside(node)
        ? pool.switches.getOrDefault(pool.leaf(node), List.of()).stream().filter(this::isWitness)
        : Stream.empty();
  }

  boolean isWorseThan(FailureRate controls, FailureRate own) {
    return own.oddsAgainstOneRate(controls) * pool.risk >= 1;
  }

  /** Behind the bad uplink of a switch that nobody told us of, nodes pass with each other. */
  private boolean isNoIsland(int node) {
    return pairs.rate(node).always() ? untriedNeighbour(node).isEmpty() : pairs.comesAndGoes(node);
  }

  /** The partner with which a suspect must yet be tried, to show that it is on no such island. */
  Optional<Integer> wantedPartner(int node) {
    if (!pool.leaf(node).isEmpty() || !pairs.suspects.contains(node) || isNoIsland(node)) {
      return Optional.empty();
    }
    return pairs.rate(node).always()
        ? untriedNeighbour(node)
        : pairs.of(node).filter(each -> !each.bad()).map(each -> each.partnerOf(node)).findFirst();
  }

  private Optional<Integer> untriedNeighbour(int node) {
    int place = Collections.binarySearch(pool.nodes, node);
    return Stream.of(place - 1, place + 1)
        .filter(next -> next >= 0 && next < pool.nodes.size())
        .map(pool.nodes::get)
        .filter(next -> pairs.suspects.contains(next) && !pairs.badPartners(node).contains(next))
        .findFirst();
  }

  /** A library may fail on just one GPU model of a mixed fleet. */
  private boolean isNotItsModel(int node, SampleTable table) {
    String model = pool.model(node);
    List<Integer> alike =
        pool.nodes.stream().filter(each -> pool.model(each).equals(model)).toList();
    return model.isEmpty()
        || pool.nodes.stream()
            .map(pool::model)
            .allMatch(each -> each.isEmpty() || each.equals(model))
        || isWorseThan(table.controlsOf(alike, node), table.rate(node));
  }
}

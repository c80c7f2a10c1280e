package dev.ranksum.scenario.locate.search;

import static java.util.stream.Collectors.groupingBy;

import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** What it takes to name a node. Each rule rules out one other cause of its bad jobs. */
record NodeProof(NodePool pool, SampleTable pairs, SampleTable solos) {
  /** With fewer, faults of single pairs could account for it. */
  static final int PARTNERS = 3;

  /** Where other jobs fail too, luck is at work, and has another try in every round. */
  private static final int CAUTION = 50;

  boolean names(int node) {
    return (isBadAlone(node) || isBadInPairs(node)) && !isItsModel(node);
  }

  private boolean isBadAlone(int node) {
    return solos.suspects.contains(node)
        && standsOut(
            FailureRate.of(solos.of(node).filter(sample -> !solos.inOutage(sample))),
            solos.controlsWithout(node));
  }

  private boolean isBadInPairs(int node) {
    if (!pairs.suspects.contains(node)) {
      return false;
    }
    List<FailureRate> byPartner =
        witnessed(node).collect(groupingBy(sample -> sample.partnerOf(node))).values().stream()
            .map(samples -> FailureRate.of(samples.stream()))
            .sorted(Comparator.comparing(FailureRate::bad).reversed())
            .toList();
    long witnesses = pool.nodes.stream().filter(this::isWitness).limit(PARTNERS).count();
    if (byPartner.stream().filter(rate -> rate.bad() > 0).count() < Math.max(2, witnesses)) {
      return false;
    }
    // One bad pair that was tried often must not make up the number.
    int excess = Math.max(0, byPartner.get(0).bad() - byPartner.get(1).bad() - 1);
    FailureRate own =
        byPartner.stream()
            .reduce(FailureRate.NONE, FailureRate::plus)
            .minus(new FailureRate(excess, excess));
    return standsOut(own, pairs.controlsWithout(node))
        && (pool.leaf(node).isEmpty() ? isNoIsland(node) : isNotItsSwitch(node, own));
  }

  private boolean standsOut(FailureRate own, FailureRate controls) {
    return own.standsOut(controls, pool.nodes.size() * (controls.bad() > 0 ? CAUTION : 1));
  }

  /** Its samples beside nodes that pass without it. */
  private Stream<JobSample> witnessed(int node) {
    return pairs
        .of(node)
        .filter(sample -> isWitness(sample.partnerOf(node)) && !pairs.inOutage(sample));
  }

  private boolean isWitness(int node) {
    return pairs.rate(node).good() > 0 && !pairs.suspects.contains(node);
  }

  private boolean isNotItsSwitch(int node, FailureRate own) {
    return pairs.badPartners(node).stream().map(pool::leaf).anyMatch(pool.leaf(node)::equals)
        && pool.fleet.get(node).switches().stream()
            .filter(pool.switches::containsKey)
            .map(pool.switches::get)
            .allMatch(members -> own.standsOut(controlsOf(members, node), members.size()));
  }

  private FailureRate controlsOf(List<Integer> members, int without) {
    return FailureRate.of(
        members.stream()
            .flatMap(
                member ->
                    pairs
                        .of(member)
                        // A job of two members counts once.
                        .filter(
                            sample ->
                                sample.nodes().getFirst().equals(member)
                                    || Collections.binarySearch(members, sample.partnerOf(member))
                                        < 0))
            .filter(sample -> pairs.isControl(sample) && !sample.nodes().contains(without)));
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

  /** A library may lack the code for one GPU model of a mixed fleet. */
  private boolean isItsModel(int node) {
    String model = pool.model(node);
    List<Integer> alike =
        pool.nodes.stream().filter(each -> pool.model(each).equals(model)).toList();
    return !model.isEmpty()
        && alike.size() >= PARTNERS
        && alike.stream().allMatch(each -> pairs.rate(each).good() + solos.rate(each).good() == 0);
  }
}

package dev.ranksum.scenario.locate.search;

import static java.util.stream.Collectors.toCollection;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Decides which nodes run alone in the next round of small jobs, and which in pairs.
 *
 * @param inPlay the nodes that are neither named nor under a bad switch, in order
 * @param open those of them that more small jobs could tell of
 * @param earlier how many such rounds have run
 */
record SmallRound(
    NodePool pool,
    SymptomAnalysis failures,
    SymptomAnalysis slowness,
    List<Integer> inPlay,
    Set<Integer> open,
    long earlier) {
  /** Fewer nodes make no two pairs, so they are compared alone. */
  static final int TWO_PAIRS = 4;

  /** Every node runs once beside a neighbour, and once across the fleet. */
  static final int SURVEY_ROUNDS = 2;

  /** Pairs name a steady fault sooner than this. One that is left is then tried alone. */
  static final int PAIR_ROUNDS = 8;

  /** The pairs of fewer nodes give so few controls that it pays to try them alone at once. */
  private static final int FEW_NODES = 24;

  static List<List<Integer>> alone(List<Integer> nodes) {
    return nodes.stream().map(List::of).toList();
  }

  List<List<Integer>> jobs() {
    if (earlier == 0 ? inPlay.size() < TWO_PAIRS : allRunAlone()) {
      return alone(inPlay);
    }
    Set<Integer> neverGood =
        open.stream().filter(this::wasNeverGoodInPairs).collect(toCollection(TreeSet::new));
    SwitchControls controls = new SwitchControls(pool, inPlay, neverGood);
    Set<Integer> apart = apart(neverGood, controls);
    List<Integer> paired = inPlay.stream().filter(node -> !apart.contains(node)).toList();
    PairPlanner planner = new PairPlanner(pool, open, controls);
    List<List<Integer>> wanted = new ArrayList<>(wantedPairs());
    if (planner.isNearRound()) {
      wanted.addAll(wantedNeighbours(neverGood));
    }
    List<List<Integer>> jobs = new ArrayList<>(planner.plan(paired, wanted));
    jobs.addAll(alone(List.copyOf(apart)));
    return jobs;
  }

  boolean canTellMore() {
    return !pool.isOddOneOut() && !open.stream().allMatch(this::isPastTelling);
  }

  /** With no other node left under its switch, no job can tell that switch from its adapter. */
  private boolean isPastTelling(int node) {
    List<Integer> members = pool.switches.get(pool.leaf(node));
    return members != null
        && members.stream()
            .allMatch(other -> other == node || Collections.binarySearch(inPlay, other) < 0)
        && symptoms()
            .anyMatch(each -> each.isBadOnlyInPairs(node) && each.proof.progressInPairs(node) >= 1);
  }

  private boolean allRunAlone() {
    long witnesses = inPlay.stream().filter(node -> failures.pairs.rate(node).good() > 0).count();
    boolean mostFail = witnesses < inPlay.size() / 2;
    if (inPlay.size() >= TWO_PAIRS && !mostFail && (isEarlyInLargePool() || awaitsPairs())) {
      return false;
    }
    return inPlay.size() == 1 || symptoms().anyMatch(symptom -> wantsAlone(symptom, mostFail));
  }

  private boolean isEarlyInLargePool() {
    return inPlay.size() >= FEW_NODES && earlier < PAIR_ROUNDS;
  }

  /** A bad adapter shows only in pairs, which name the other bad nodes on the way. */
  private boolean awaitsPairs() {
    return symptoms()
        .anyMatch(
            each ->
                open.stream()
                    .anyMatch(
                        node ->
                            each.isBadOnlyInPairs(node) && each.proof.progressInPairs(node) < 1));
  }

  private boolean wantsAlone(SymptomAnalysis symptom, boolean mostFail) {
    List<Integer> doubted = open.stream().filter(symptom.doubted::contains).toList();
    if (doubted.stream().allMatch(node -> isSoonNamedInPairs(node, symptom))) {
      return false;
    }
    // Jobs of one node give the most controls, so they soon name one that always fails them.
    if (doubted.stream()
            .anyMatch(
                node ->
                    symptom.solos.rate(node).always()
                        && (symptom.solos.rate(node).all() < PAIR_ROUNDS
                            || !symptom.proof.isBadAlone(node)))
        && inPlay.stream().anyMatch(node -> symptom.solos.rate(node).good() > 0)) {
      return true;
    }
    if (lastRound().allMatch(job -> job.nodes().size() == 1)) {
      return false;
    }
    if (inPlay.size() == 2 || doubted.stream().anyMatch(symptom.solos.suspects::contains)) {
      return true;
    }
    return (earlier >= SURVEY_ROUNDS || mostFail)
        && !doubted.stream().allMatch(symptom::wasEverGood);
  }

  /** Past half way, pairs finish sooner than starting alone, if its switch has partners enough. */
  private boolean isSoonNamedInPairs(int node, SymptomAnalysis symptom) {
    double progress = symptom.proof.progressInPairs(node);
    return progress > 0.5
        && progress < 1
        && pool.switches.getOrDefault(pool.leaf(node), pool.nodes).size() >= TWO_PAIRS;
  }

  /** Nodes with too few controls are tried alone beside sound ones, and stay so while it fails. */
  private Set<Integer> apart(Set<Integer> neverGood, SwitchControls controls) {
    if (earlier < SURVEY_ROUNDS || !isEarlyInLargePool()) {
      return Set.of();
    }
    Set<Integer> apart = new TreeSet<>();
    for (SymptomAnalysis symptom : List.of(failures, slowness)) {
      for (int node : neverGood) {
        if (earlier == SURVEY_ROUNDS
            ? controls.areTooFewFor(node, symptom.pairs, PAIR_ROUNDS - 1 - SURVEY_ROUNDS)
            : symptom.solos.rate(node).always()) {
          apart.add(node);
        }
      }
    }
    List<Integer> spare =
        inPlay.stream()
            .filter(node -> !open.contains(node) && controls.demandOn(node) == 0)
            .toList();
    // The middle quarter, so that both halves of the fleet keep as many for pairs.
    List<Integer> sound = spare.subList(spare.size() * 3 / 8, spare.size() * 5 / 8);
    if (apart.isEmpty() || sound.size() < apart.size()) {
      return Set.of();
    }
    apart.addAll(sound);
    return apart;
  }

  private List<List<Integer>> wantedPairs() {
    List<List<Integer>> wanted = new ArrayList<>();
    for (SymptomAnalysis symptom : List.of(failures, slowness)) {
      for (int node : open) {
        symptom.proof.wantedPartner(node).ifPresent(other -> wanted.add(List.of(node, other)));
      }
      symptom.doubtedPairs.stream()
          .filter(
              pair ->
                  open.containsAll(pair)
                      && pair.stream().allMatch(node -> symptom.pairs.rate(node).good() > 0))
          .forEach(wanted::add);
    }
    return wanted;
  }

  /** A switch that is crossed in every round gives no jobs inside it unless they are asked for. */
  private List<List<Integer>> wantedNeighbours(Set<Integer> neverGood) {
    List<List<Integer>> wanted = new ArrayList<>();
    for (int node : neverGood) {
      symptoms()
          .flatMap(symptom -> symptom.proof.wantedNeighbours(node))
          .filter(other -> !neverGood.contains(other))
          .forEach(other -> wanted.add(List.of(node, other)));
    }
    return wanted;
  }

  private boolean wasNeverGoodInPairs(int node) {
    return symptoms().anyMatch(each -> each.pairs.rate(node).always());
  }

  private Stream<SymptomAnalysis> symptoms() {
    return Stream.of(failures, slowness);
  }

  private Stream<JobOutcome> lastRound() {
    return pool.jobs.reversed().stream().takeWhile(job -> job.round() == pool.lastRound());
  }
}

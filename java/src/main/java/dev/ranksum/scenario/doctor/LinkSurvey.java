package dev.ranksum.scenario.doctor;

import dev.ranksum.data.Status;
import dev.ranksum.job.Place;
import dev.ranksum.report.LinkRoute;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToIntFunction;

/** Tests the links of one route, and retests the suspects. Every rank takes the same steps. */
final class LinkSurvey {
  /** Nodes this far apart in the job's order are taken to be under different switches. */
  private static final int NODES_PER_BLOCK = 64;

  /** How often a rank that passed may be asked to partner a suspect, since each takes a round. */
  private static final int MOST_TURNS_AS_PARTNER = 4;

  private final DoctorOptions options;
  private final JobFacts allocation;
  private final Function<List<RankPair>, List<PairMeasurement>> round;
  private final Map<RankPair, PairMeasurement> measurements = new LinkedHashMap<>();
  private final Map<RankPair, LinkReading> judged = new HashMap<>();
  private final Map<RankPair, String> retests = new LinkedHashMap<>();
  private final Set<RankPair> testedUndisturbed = new HashSet<>();
  private SpeedLimits limits;

  /** {@code round} measures disjoint pairs at the same time. */
  LinkSurvey(
      DoctorOptions options,
      JobFacts allocation,
      Function<List<RankPair>, List<PairMeasurement>> round) {
    this.options = options;
    this.allocation = allocation;
    this.round = round;
    limits = new SpeedLimits(options, allocation, List.of());
  }

  /** The pairs are of one route, and there is at least one. */
  void run(List<RankPair> pairs) {
    List<List<RankPair>> rounds = PairSchedule.rounds(pairs);
    for (int pass = 0; pass < options.passes(); pass++) {
      rounds.forEach(this::measure);
    }
    limits = new SpeedLimits(options, allocation, measurements.values());
    List<RankPair> suspects = slowAmong(pairs);
    retest(suspects, "again");
    // With one pair on a node, none shares an adapter or a PCIe switch.
    List<RankPair> aloneOnTheirNodes = retestApart(suspects, Place::node);
    if (pairs.getFirst().route() == LinkRoute.BETWEEN_NODES) {
      retest(crossChecks(), "with a partner that passed");
      // They may still have shared a switch's uplinks.
      testedUndisturbed.addAll(
          retestApart(measurements.keySet(), end -> end.node() / NODES_PER_BLOCK));
    } else {
      testedUndisturbed.addAll(aloneOnTheirNodes);
    }
  }

  Collection<PairMeasurement> measurements() {
    return measurements.values();
  }

  LinkReading verdict(RankPair pair) {
    return judged.computeIfAbsent(
        pair, _ -> limits.judge(Objects.requireNonNull(measurements.get(pair))));
  }

  /** Whether the pair was slow only while other pairs ran beside it, which may be the cause. */
  boolean isUnconfirmed(RankPair pair) {
    return verdict(pair).status() == Status.SLOW && !testedUndisturbed.contains(pair);
  }

  List<RankPair> unconfirmed() {
    return measurements.keySet().stream().filter(this::isUnconfirmed).toList();
  }

  /** Of all pairs but the unconfirmed. */
  Map<RankPair, LinkReading> verdicts() {
    Map<RankPair, LinkReading> verdicts = new LinkedHashMap<>();
    for (RankPair pair : measurements.keySet()) {
      if (!isUnconfirmed(pair)) {
        verdicts.put(pair, verdict(pair));
      }
    }
    return verdicts;
  }

  /** The pairs that were retested, each with a few words on how. */
  Map<RankPair, String> retests() {
    return retests;
  }

  private void measure(List<RankPair> pairs) {
    pairs.forEach(judged::remove);
    round.apply(pairs).forEach(one -> measurements.merge(one.pair(), one, PairMeasurement::with));
  }

  private void retest(Collection<RankPair> pairs, String how) {
    PairSchedule.rounds(pairs).forEach(this::measure);
    pairs.forEach(pair -> retests.put(pair, how));
  }

  /**
   * Retests the slow ones in rounds in which no two share a resource, and gives those it reached.
   */
  private List<RankPair> retestApart(Collection<RankPair> pairs, ToIntFunction<Place> resource) {
    List<RankPair> waiting = slowAmong(pairs);
    if (waiting.isEmpty()) {
      return waiting;
    }
    RetestQueue queue =
        new RetestQueue(slowestFirst(waiting), passedRanks(), allocation.places().size());
    List<RankPair> reached = new ArrayList<>();
    for (int i = 0; i < options.retestRounds() && !queue.isEmpty(); i++) {
      List<RankPair> next = queue.takeRound(resource);
      measure(next);
      next.forEach(pair -> queue.record(pair, verdict(pair).status() == Status.PASS));
      reached.addAll(next);
    }
    return reached;
  }

  private List<RankPair> slowAmong(Collection<RankPair> pairs) {
    return pairs.stream().filter(pair -> verdict(pair).status() == Status.SLOW).toList();
  }

  private List<RankPair> slowestFirst(List<RankPair> pairs) {
    return pairs.stream()
        .map(pair -> Map.entry(pair, verdict(pair)))
        .sorted(
            Comparator.comparingDouble(
                one -> one.getValue().bandwidthGbs() / Math.max(1, one.getValue().latencyUs())))
        .map(Map.Entry::getKey)
        .toList();
  }

  private BitSet passedRanks() {
    BitSet passed = new BitSet();
    measurements.keySet().stream()
        .filter(pair -> verdict(pair).status() == Status.PASS)
        .forEach(pair -> pair.ends().forEach(end -> passed.set(end.jobRank())));
    return passed;
  }

  /** Each rank that has passed with nobody, with a new partner on another node that has passed. */
  private Set<RankPair> crossChecks() {
    BitSet passed = passedRanks();
    List<Place> partners = passed.stream().mapToObj(allocation.places()::get).toList();
    Set<RankPair> checks = new LinkedHashSet<>();
    int next = 0;
    for (Place suspect : allocation.places()) {
      boolean wanted =
          !passed.get(suspect.jobRank()) && checks.size() < MOST_TURNS_AS_PARTNER * partners.size();
      for (int tried = 0; wanted && tried < partners.size(); tried++) {
        RankPair pair = RankPair.of(suspect, partners.get(next));
        next = (next + 1) % partners.size();
        if (pair.route() == LinkRoute.BETWEEN_NODES && !measurements.containsKey(pair)) {
          checks.add(pair);
          break;
        }
      }
    }
    return checks;
  }
}

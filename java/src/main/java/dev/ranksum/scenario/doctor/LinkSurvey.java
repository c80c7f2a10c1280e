package dev.ranksum.scenario.doctor;

import dev.ranksum.data.Status;
import dev.ranksum.job.Place;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;

/** Tests the links of one route, and retests the suspects. Every rank takes the same steps. */
final class LinkSurvey {
  /** With more suspects than this, one at a time would take minutes. */
  private static final int MOST_QUIET_RETESTS = 32;

  private final DoctorOptions options;
  private final Allocation allocation;
  private final Function<List<RankPair>, List<PairMeasurement>> round;
  private final Map<RankPair, PairMeasurement> measurements = new LinkedHashMap<>();
  private final List<String> steps = new ArrayList<>();
  private SpeedLimits limits;

  /** {@code round} measures disjoint pairs at the same time. */
  LinkSurvey(
      DoctorOptions options,
      Allocation allocation,
      Function<List<RankPair>, List<PairMeasurement>> round) {
    this.options = options;
    this.allocation = allocation;
    this.round = round;
    limits = new SpeedLimits(options, allocation, List.of());
  }

  void run(List<RankPair> pairs) {
    List<List<RankPair>> rounds = PairSchedule.rounds(pairs);
    for (int pass = 0; pass < options.passes(); pass++) {
      measure(rounds);
    }
    limits = new SpeedLimits(options, allocation, measurements.values());
    retestSlow(pairs);
    Set<RankPair> crossChecks = crossChecks();
    measure(PairSchedule.rounds(crossChecks));
    retestSlow(crossChecks);
    crossChecks.forEach(pair -> steps.add("with a partner that passed, " + describe(pair)));
  }

  Collection<PairMeasurement> measurements() {
    return measurements.values();
  }

  Map<RankPair, LinkReading> verdicts() {
    Map<RankPair, LinkReading> verdicts = new LinkedHashMap<>();
    measurements.forEach((pair, measured) -> verdicts.put(pair, limits.judge(measured)));
    return verdicts;
  }

  /** A line for each retest. */
  List<String> retests() {
    return steps;
  }

  private void measure(List<List<RankPair>> rounds) {
    for (List<RankPair> pairs : rounds) {
      round.apply(pairs).forEach(one -> measurements.merge(one.pair(), one, PairMeasurement::with));
    }
  }

  private void retestSlow(Collection<RankPair> pairs) {
    List<RankPair> suspects = slowAmong(pairs);
    measure(PairSchedule.rounds(suspects));
    List<RankPair> stillSlow = slowAmong(suspects);
    if (stillSlow.size() <= MOST_QUIET_RETESTS) {
      measure(PairSchedule.quietRounds(stillSlow));
    }
    suspects.forEach(pair -> steps.add("again, " + describe(pair)));
  }

  private List<RankPair> slowAmong(Collection<RankPair> pairs) {
    return pairs.stream().filter(pair -> verdict(pair).status() == Status.SLOW).toList();
  }

  /** Each end of a bad link that has passed with nobody, with a partner that has. */
  private Set<RankPair> crossChecks() {
    Set<Place> passed = new LinkedHashSet<>();
    Map<Place, RankPair> suspects = new LinkedHashMap<>();
    verdicts()
        .forEach(
            (pair, verdict) -> {
              if (verdict.status() == Status.PASS) {
                passed.addAll(pair.ends());
              } else if (pair.route() != Route.TO_HOST) {
                pair.ends().forEach(end -> suspects.putIfAbsent(end, pair));
              }
            });
    suspects.keySet().removeAll(passed);
    Set<RankPair> checks = new LinkedHashSet<>();
    suspects.forEach(
        (suspect, bad) ->
            passed.stream()
                .map(partner -> RankPair.of(suspect, partner))
                .filter(pair -> pair.route() == bad.route())
                .min(Comparator.comparing(measurements::containsKey))
                .ifPresent(checks::add));
    return checks;
  }

  private LinkReading verdict(RankPair pair) {
    return limits.judge(Objects.requireNonNull(measurements.get(pair)));
  }

  private String describe(RankPair pair) {
    LinkReading verdict = verdict(pair);
    return pair + ": " + (verdict.status() == Status.PASS ? "pass" : verdict.fault());
  }
}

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
final class Examination {
  /** With more suspects than this, one at a time would take minutes. */
  private static final int MOST_QUIET_RETESTS = 32;

  private final DoctorOptions options;
  private final Site site;
  private final Function<List<Pair>, List<Measurement>> round;
  private final Map<Pair, Measurement> measurements = new LinkedHashMap<>();
  private final List<String> steps = new ArrayList<>();
  private Standard standard;

  /** {@code round} measures disjoint pairs at the same time. */
  Examination(DoctorOptions options, Site site, Function<List<Pair>, List<Measurement>> round) {
    this.options = options;
    this.site = site;
    this.round = round;
    standard = new Standard(options, site, List.of());
  }

  void run(List<Pair> pairs) {
    List<List<Pair>> rounds = Schedule.rounds(pairs);
    for (int pass = 0; pass < options.passes(); pass++) {
      measure(rounds);
    }
    standard = new Standard(options, site, measurements.values());
    retestSlow(pairs);
    Set<Pair> crossChecks = crossChecks();
    measure(Schedule.rounds(crossChecks));
    retestSlow(crossChecks);
    crossChecks.forEach(pair -> steps.add("with a partner that passed, " + describe(pair)));
  }

  Collection<Measurement> measurements() {
    return measurements.values();
  }

  Map<Pair, Reading> verdicts() {
    Map<Pair, Reading> verdicts = new LinkedHashMap<>();
    measurements.forEach((pair, measured) -> verdicts.put(pair, standard.judge(measured)));
    return verdicts;
  }

  /** A line for each retest. */
  List<String> retests() {
    return steps;
  }

  private void measure(List<List<Pair>> rounds) {
    for (List<Pair> pairs : rounds) {
      round.apply(pairs).forEach(one -> measurements.merge(one.pair(), one, Measurement::with));
    }
  }

  private void retestSlow(Collection<Pair> pairs) {
    List<Pair> suspects = slowAmong(pairs);
    measure(Schedule.rounds(suspects));
    List<Pair> stillSlow = slowAmong(suspects);
    if (stillSlow.size() <= MOST_QUIET_RETESTS) {
      measure(Schedule.quietRounds(stillSlow));
    }
    suspects.forEach(pair -> steps.add("again, " + describe(pair)));
  }

  private List<Pair> slowAmong(Collection<Pair> pairs) {
    return pairs.stream().filter(pair -> verdict(pair).status() == Status.SLOW).toList();
  }

  /** Each end of a bad link that has passed with nobody, with a partner that has. */
  private Set<Pair> crossChecks() {
    Set<Place> passed = new LinkedHashSet<>();
    Map<Place, Pair> suspects = new LinkedHashMap<>();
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
    Set<Pair> checks = new LinkedHashSet<>();
    suspects.forEach(
        (suspect, bad) ->
            passed.stream()
                .map(partner -> Pair.of(suspect, partner))
                .filter(pair -> pair.route() == bad.route())
                .min(Comparator.comparing(measurements::containsKey))
                .ifPresent(checks::add));
    return checks;
  }

  private Reading verdict(Pair pair) {
    return standard.judge(Objects.requireNonNull(measurements.get(pair)));
  }

  private String describe(Pair pair) {
    Reading verdict = verdict(pair);
    return pair + ": " + (verdict.status() == Status.PASS ? "pass" : verdict.fault());
  }
}

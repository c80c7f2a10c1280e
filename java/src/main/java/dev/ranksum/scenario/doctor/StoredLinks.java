package dev.ranksum.scenario.doctor;

import dev.ranksum.data.Status;
import dev.ranksum.job.Place;
import dev.ranksum.report.Link;
import dev.ranksum.report.LinkRoute;
import dev.ranksum.report.Words;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Chooses the links of one route that go into result.json, which must stay small. */
final class StoredLinks {
  /** Each takes about 140 bytes, and there are three routes. */
  private static final int MOST_LINKS = 20_000;

  private static final int MOST_BAD_LINKS = 2_000;

  private record Direction(Place from, Place to, RankPair pair, double bandwidthGbs) {}

  private StoredLinks() {}

  /** All, in both directions; or if they are too many, the worst and each rank's fastest. */
  static List<Link> of(LinkSurvey survey) {
    List<Direction> all = new ArrayList<>();
    for (PairMeasurement measured : survey.measurements()) {
      RankPair pair = measured.pair();
      all.add(new Direction(pair.low(), pair.high(), pair, measured.low().bandwidthGbs()));
      if (pair.route() != LinkRoute.TO_HOST) {
        all.add(new Direction(pair.high(), pair.low(), pair, measured.high().bandwidthGbs()));
      }
    }
    return (all.size() <= MOST_LINKS ? all : choose(all, survey))
        .stream().map(one -> link(one, survey)).toList();
  }

  private static Set<Direction> choose(List<Direction> all, LinkSurvey survey) {
    Map<Integer, Direction> fastest = new TreeMap<>();
    all.forEach(
        one ->
            fastest.merge(
                one.from().jobRank(), one, (a, b) -> b.bandwidthGbs() > a.bandwidthGbs() ? b : a));
    Set<Direction> chosen = new LinkedHashSet<>(fastest.values());
    all.stream()
        .map(one -> Map.entry(one, statusOf(one.pair(), survey)))
        .filter(one -> one.getValue() != Status.PASS)
        .sorted(Map.Entry.comparingByValue(Comparator.reverseOrder()))
        .limit(MOST_BAD_LINKS)
        .forEach(one -> chosen.add(one.getKey()));
    return chosen;
  }

  private static Status statusOf(RankPair pair, LinkSurvey survey) {
    return survey.isUnconfirmed(pair) ? Status.PASS : survey.verdict(pair).status();
  }

  private static Link link(Direction one, LinkSurvey survey) {
    LinkReading verdict = survey.verdict(one.pair());
    String note = (survey.isUnconfirmed(one.pair()) ? Link.UNCONFIRMED : "") + verdict.fault();
    return new Link(
        one.from().jobRank(),
        one.to().jobRank(),
        statusOf(one.pair(), survey),
        figure(verdict.latencyUs()),
        figure(one.bandwidthGbs()),
        note.isEmpty() ? null : note);
  }

  private static @Nullable Double figure(double value) {
    return value == 0 ? null : Double.valueOf(Words.number(value));
  }
}

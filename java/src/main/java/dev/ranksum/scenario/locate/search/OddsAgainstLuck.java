package dev.ranksum.scenario.locate.search;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import java.util.function.Predicate;

/**
 * How strongly the bad jobs of each round have fallen on one node.
 *
 * <p>If b of a round's m jobs are bad through no node's fault, a given one is among them with the
 * chance b/m, whatever the rate of failure. A bet on that at odds of m/b is fair, so its winnings
 * over the rounds ever reach x times the stake with a chance of at most 1/x (Ville's inequality).
 * That holds however the next round is planned and whenever the search stops.
 */
final class OddsAgainstLuck {
  /** The share of its winnings that each bet stakes: for a steady fault, and one that is not. */
  private static final double[] STAKES = {1, 0.4};

  private record Bet(JobSample sample, double chance) {}

  private final Map<Integer, List<Bet>> bets = new HashMap<>();

  /**
   * Takes all the samples of one size: leaving some out for their outcome would rig the bets.
   *
   * @param crosses whether a job leaves its switch. More can fail there, so it is set only against
   *     jobs that do too
   */
  OddsAgainstLuck(List<JobSample> samples, Predicate<JobSample> crosses) {
    Map<Integer, FailureRate> earlier = new HashMap<>();
    // Other bad nodes would only shorten the odds. They are known by the rounds before.
    IntPredicate wasSound =
        node -> {
          FailureRate rate = earlier.getOrDefault(node, FailureRate.NONE);
          return rate.bad() <= rate.good();
        };
    Predicate<JobSample> isControl =
        sample ->
            wasSound.test(sample.nodes().getFirst()) && wasSound.test(sample.nodes().getLast());
    for (List<JobSample> round :
        samples.stream()
            .collect(groupingBy(each -> each.job().round(), TreeMap::new, toList()))
            .values()) {
      FailureRate anywhere = FailureRate.of(round.stream().filter(isControl));
      FailureRate crossing = FailureRate.of(round.stream().filter(isControl.and(crosses)));
      for (JobSample sample : round) {
        FailureRate controls = crosses.test(sample) ? crossing : anywhere;
        FailureRate own = FailureRate.of(sample);
        FailureRate all = isControl.test(sample) ? controls : controls.plus(own);
        for (int node : sample.nodes()) {
          earlier.merge(node, own, FailureRate::plus);
          if (all.bad() > 0) {
            bets.computeIfAbsent(node, _ -> new ArrayList<>())
                .add(new Bet(sample, (double) all.bad() / all.all()));
          }
        }
      }
    }
  }

  /** The odds from the node's good jobs, and from those of its bad ones that are to count. */
  double of(int node, Predicate<JobSample> counts) {
    double sum = 0;
    for (double stake : STAKES) {
      double winnings = 1;
      for (Bet bet : bets.getOrDefault(node, List.of())) {
        if (!bet.sample.bad()) {
          winnings *= 1 - stake;
        } else if (counts.test(bet.sample)) {
          winnings *= 1 - stake + stake / bet.chance;
        }
      }
      sum += winnings;
    }
    return sum / STAKES.length;
  }
}

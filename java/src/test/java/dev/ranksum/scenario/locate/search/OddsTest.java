package dev.ranksum.scenario.locate.search;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.ranksum.data.Status;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The arithmetic by which the search rules out luck. */
class OddsTest {
  /** Of four nodes, the first is bad in 2 rounds, alone and with another, and good in a third. */
  @Test
  void theOddsAreThoseOfFairBetsOnEachRound() {
    List<JobSample> samples = new ArrayList<>();
    List<String> rounds = List.of("x...", "xx..", "..x.");
    for (int round = 0; round < rounds.size(); round++) {
      for (int node = 0; node < 4; node++) {
        Status status = rounds.get(round).charAt(node) == 'x' ? Status.WRONG : Status.PASS;
        samples.add(
            JobSample.ofFailure(
                new JobOutcome(
                    round + 1, List.of(node), status, List.of(), Map.of(), 0, null, "")));
      }
    }
    assertThat(new OddsAgainstLuck(samples.subList(0, 8), _ -> false).of(0, _ -> true))
        .isCloseTo((4 * 2 + 2.2 * 1.4) / 2, within(1e-12));
    assertThat(new OddsAgainstLuck(samples, _ -> false).of(0, _ -> true))
        .isCloseTo(2.2 * 1.4 * 0.6 / 2, within(1e-12));
  }

  /** Fair odds are 1 on average, over all that can happen at any one rate. */
  @Test
  void theOddsAgainstOneRateAreFairAtEveryRate() {
    for (double rate = 0.05; rate < 1; rate += 0.1) {
      double mean = 0;
      for (int outcomes = 0; outcomes < 1 << 10; outcomes++) {
        int bad = Integer.bitCount(outcomes);
        int own = Integer.bitCount(outcomes % 16);
        mean +=
            Math.pow(rate, bad)
                * Math.pow(1 - rate, 10 - bad)
                * new FailureRate(own, 4).oddsAgainstOneRate(new FailureRate(bad - own, 6));
      }
      assertThat(mean).isStrictlyBetween(0.0, 1.0);
    }
  }

  /** All of 4 after none of 11 is 1/C(16, 4). With no controls, every count is as likely. */
  @Test
  void theChanceIsTheBetaBinomialTail() {
    assertThat(Math.exp(new FailureRate(4, 4).logChance(new FailureRate(0, 11))))
        .isCloseTo(1.0 / 1820, within(1e-12));
    assertThat(Math.exp(new FailureRate(2, 4).logChance(FailureRate.NONE)))
        .isCloseTo(0.6, within(1e-12));
    assertThat(new FailureRate(0, 9).logChance(new FailureRate(3, 7))).isCloseTo(0, within(1e-12));
  }
}

package dev.ranksum.scenario.locate.search;

import java.util.stream.Stream;

/** How many of some jobs were bad. */
record FailureRate(int bad, int all) {
  static final FailureRate NONE = new FailureRate(0, 0);

  /** The most that luck may account for, over all that could have been blamed in its place. */
  private static final double LUCK = 1.0 / 400;

  /** The share of the stake that goes on jobs that are all bad, or all good. */
  private static final double STEADY = 0.9;

  static FailureRate of(JobSample sample) {
    return new FailureRate(sample.bad() ? 1 : 0, 1);
  }

  static FailureRate of(Stream<JobSample> samples) {
    return samples.map(FailureRate::of).reduce(NONE, FailureRate::plus);
  }

  FailureRate plus(FailureRate other) {
    return new FailureRate(bad + other.bad, all + other.all);
  }

  FailureRate minus(FailureRate other) {
    return new FailureRate(bad - other.bad, all - other.all);
  }

  int good() {
    return all - bad;
  }

  boolean always() {
    return bad > 0 && bad == all;
  }

  /** Whether it is too high to be the worst of so many {@code rivals} that fail as others do. */
  boolean standsOut(FailureRate others, int rivals) {
    return logChance(others) < Math.log(LUCK / rivals);
  }

  /**
   * The odds that these jobs are bad more often than the {@code others}. If one rate holds for
   * both, whichever it is, the odds ever reach x with a chance of at most 1/x.
   */
  double oddsAgainstOneRate(FailureRate others) {
    if (bad * others.all <= others.bad * all) {
      return 0;
    }
    FailureRate both = plus(others);
    double rate = (double) both.bad / both.all;
    return chanceOfOrder(good() == 0)
        * others.chanceOfOrder(others.bad == 0)
        / (Math.pow(rate, both.bad) * Math.pow(1 - rate, both.good()));
  }

  /** The chance of these outcomes in their order, if the rate is likely extreme, but may be any. */
  private double chanceOfOrder(boolean extreme) {
    double atAnyRate = 1.0 / (all + 1);
    for (int i = 1; i <= bad; i++) {
      atAnyRate *= (double) i / (good() + i);
    }
    return (1 - STEADY) * atAnyRate + (extreme ? STEADY : 0);
  }

  /**
   * The logarithm of the chance of as many bad jobs or more, at the rate that {@code others} show.
   * It is the beta-binomial tail, which allows for how little a few jobs tell of that rate.
   */
  double logChance(FailureRate others) {
    double alpha = others.bad + 1.0;
    double beta = others.good() + 1.0;
    double term = 0;
    for (int i = 0; i < all; i++) {
      term += Math.log((alpha + i) / (alpha + beta + i));
    }
    double sum = term;
    for (int k = all; k > bad; k--) {
      term += Math.log(k * (beta + all - k) / ((all - k + 1) * (alpha + k - 1)));
      sum = Math.max(sum, term) + Math.log1p(Math.exp(-Math.abs(sum - term)));
    }
    return sum;
  }
}

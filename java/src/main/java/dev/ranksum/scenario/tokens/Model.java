package dev.ranksum.scenario.tokens;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.oracle.Pattern;
import dev.ranksum.oracle.Workload;

/**
 * The shape of a tensor-parallel transformer, as far as its all-reduces depend on it.
 *
 * @param experts whether it routes tokens to experts, by an all-to-all that is not counted
 */
public record Model(
    int hidden, int layers, ElementType type, int allReducesPerLayer, boolean experts) {
  /** One after attention and one after the feed-forward block. */
  public static final int USUAL_ALL_REDUCES = 2;

  /** Up to here, the tokens are one from each sequence of a batch. */
  private static final int LARGEST_DECODE_BATCH = 64;

  int callsPerToken() {
    return allReducesPerLayer * layers;
  }

  Workload activation(int tokens) {
    return new Workload(Pattern.EXACT, type, ReduceOp.SUM, (long) tokens * hidden);
  }

  static String phase(int tokens) {
    return tokens <= LARGEST_DECODE_BATCH ? "decode step" : "prefill chunk";
  }
}

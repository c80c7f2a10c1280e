package dev.ranksum.scenario.tokens;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.oracle.Pattern;
import dev.ranksum.oracle.Workload;

/** The shape of a tensor-parallel transformer, as far as its all-reduces depend on it. */
public record Model(int hidden, int layers, ElementType type) {
  /** Up to here, the tokens are one from each sequence of a batch. */
  private static final int LARGEST_DECODE_BATCH = 64;

  /** One after attention and one after the feed-forward block, in each layer. */
  int callsPerToken() {
    return 2 * layers;
  }

  Workload activation(int tokens) {
    return new Workload(Pattern.EXACT, type, ReduceOp.SUM, (long) tokens * hidden);
  }

  static String phase(int tokens) {
    return tokens <= LARGEST_DECODE_BATCH ? "decode step" : "prefill chunk";
  }
}

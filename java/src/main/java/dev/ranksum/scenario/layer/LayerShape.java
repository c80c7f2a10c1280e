package dev.ranksum.scenario.layer;

import dev.ranksum.data.ElementType;
import dev.ranksum.device.Blas;

/** [tokens, inner] activations times [inner, hidden] weights, with inner split among the ranks. */
record LayerShape(int tokens, int inner, int hidden, ElementType type, int ranks) {
  /** One step of a sum in float. Tensor cores truncate, which costs twice what rounding does. */
  private static final double ACCUMULATION_ERROR = 0x1p-23;

  LayerShape withTokens(int count) {
    return new LayerShape(count, inner, hidden, type, ranks);
  }

  int shardStart(int rank) {
    return (int) ((long) rank * inner / ranks);
  }

  int shardWidth(int rank) {
    return shardStart(rank + 1) - shardStart(rank);
  }

  Blas.Shape whole() {
    return new Blas.Shape(tokens, inner, hidden, type);
  }

  Blas.Shape shard(int rank) {
    return new Blas.Shape(tokens, shardWidth(rank), hidden, type);
  }

  long outputCount() {
    return (long) tokens * hidden;
  }

  long bytes(long rows, long columns) {
    return rows * columns * type.bytes();
  }

  /**
   * How far a right element can be from the unsharded product, as a share of it. A term is rounded
   * to the type once in its shard's product and at most ranks - 1 times in the all-reduce, and the
   * unsharded product once. Both products sum at most {@code inner} terms of one sign in float.
   */
  double errorBound() {
    double sum = (ranks + 1) * type.roundoff() + 2.0 * inner * ACCUMULATION_ERROR;
    return sum < 1 ? sum / (1 - sum) : Double.POSITIVE_INFINITY;
  }
}

package dev.ranksum.oracle;

import dev.ranksum.data.ReduceOp;
import java.util.Arrays;
import java.util.function.IntPredicate;

/** Reductions of some ranks' inputs at the sampled elements, as wide values. */
final class PartialReductions {
  private final Arithmetic numbers;
  private final ReduceOp op;
  private final long[][] inputs;
  private final long[][] below;
  private final long[][] from;

  PartialReductions(Arithmetic numbers, ReduceOp op, long[][] inputs) {
    this.numbers = numbers;
    this.op = op;
    this.inputs = inputs;
    int ranks = inputs.length;
    below = new long[ranks + 1][inputs[0].length];
    from = new long[ranks + 1][inputs[0].length];
    Arrays.fill(below[0], numbers.identity(op));
    Arrays.fill(from[ranks], numbers.identity(op));
    for (int low = 0; low < ranks; low++) {
      int rank = low;
      int high = ranks - 1 - low;
      Arrays.setAll(below[rank + 1], i -> add(below[rank][i], inputs[rank][i]));
      Arrays.setAll(from[high], i -> add(from[high + 1][i], inputs[high][i]));
    }
  }

  long all(int sample) {
    return from[0][sample];
  }

  long below(int rank, int sample) {
    return below[rank][sample];
  }

  long without(int rank, int sample) {
    return numbers.combine(op, below[rank][sample], from[rank + 1][sample]);
  }

  long of(IntPredicate included, int sample) {
    long wide = numbers.identity(op);
    for (int rank = 0; rank < inputs.length; rank++) {
      wide = included.test(rank) ? add(wide, inputs[rank][sample]) : wide;
    }
    return wide;
  }

  /** Reduces one more element into a wide value. */
  long add(long wide, long element) {
    return numbers.combine(op, wide, numbers.widen(element));
  }

  long finish(long wide) {
    return numbers.finish(op, wide, inputs.length);
  }
}

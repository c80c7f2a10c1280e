package dev.ranksum.oracle;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;

/** What one all-reduce is given to do: {@code count} elements of a pattern. */
public record Workload(Pattern pattern, ElementType type, ReduceOp op, long count) {
  private static final long MOST_ELEMENTS = 1L << 56;

  public Workload {
    if (count < 0 || count > MOST_ELEMENTS) {
      throw RanksumException.badInput("a count must be from 0 to 2^56, not " + count);
    }
  }

  public long bytes() {
    return count * type.bytes();
  }

  @Override
  public String toString() {
    return count + " x " + type.label() + " " + op.label() + ", " + pattern.label();
  }
}

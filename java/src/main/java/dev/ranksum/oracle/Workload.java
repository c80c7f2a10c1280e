package dev.ranksum.oracle;

import dev.ranksum.call.Call;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;

/** A call, and the pattern of the data that it is given. */
public record Workload(Pattern pattern, Call call) {
  /** An all-reduce. */
  public Workload(Pattern pattern, ElementType type, ReduceOp op, long count) {
    this(pattern, Call.allReduce(type, op, count));
  }

  public ElementType type() {
    return call.type();
  }

  public ReduceOp op() {
    return call.op();
  }

  public long count() {
    return call.count();
  }

  /** Of {@link #count} elements. For the room that the call needs, see {@link Call#room}. */
  public long bytes() {
    return count() * type().bytes();
  }

  boolean reduces() {
    return call.collective().reduces();
  }

  @Override
  public String toString() {
    return call + ", " + pattern.label();
  }
}

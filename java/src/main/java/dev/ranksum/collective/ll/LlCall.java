package dev.ranksum.collective.ll;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;

/** An all-reduce's arguments. It is reused, so that making a call allocates nothing. */
final class LlCall {
  long input;
  long output;
  long bytes;
  ElementType type = ElementType.FLOAT;
  ReduceOp op = ReduceOp.SUM;

  void set(long input, long output, long bytes, ElementType type, ReduceOp op) {
    this.input = input;
    this.output = output;
    this.bytes = bytes;
    this.type = type;
    this.op = op;
  }

  long addressBits() {
    return input | output | bytes;
  }

  /** Whether running this and the other call at once could differ from running them in turn. */
  boolean conflictsWith(LlCall other) {
    return overlap(output, other.output, other.bytes)
        || overlap(output, other.input, other.bytes)
        || overlap(input, other.output, other.bytes);
  }

  /** Whether {@code bytes} bytes at {@code mine} reach into the other range. */
  private boolean overlap(long mine, long other, long otherBytes) {
    return mine < other + otherBytes && other < mine + bytes;
  }
}

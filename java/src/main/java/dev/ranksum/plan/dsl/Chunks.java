package dev.ranksum.plan.dsl;

import dev.ranksum.plan.Operand;

/** A run of chunks in one rank's input, output or scratch. */
public final class Chunks {
  final Operand first;
  final int count;

  Chunks(Operand first, int count) {
    this.first = first;
    this.count = count;
  }

  @Override
  public String toString() {
    return count == 1 ? first.toString() : count + " chunks from " + first;
  }
}

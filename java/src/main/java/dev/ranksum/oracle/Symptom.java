package dev.ranksum.oracle;

import java.util.List;

/**
 * One thing that one rank found wrong, before ranks are compared.
 *
 * @param source the rank whose part of the output holds all the damage, if there are several parts
 * @param extent such as "32 elements wrong from index 4096"
 * @param causes the explanations that fit equally well, likeliest first
 * @param detail such as the first value expected and found; may be empty
 */
record Symptom(
    long call, long firstIndex, int source, String extent, List<Cause> causes, String detail) {
  static final int NO_SOURCE = -1;

  /** An explanation, worded alike on every rank that it fits. */
  record Cause(Fault fault, List<Integer> culprits, String text) {
    static Cause of(Fault fault, String text) {
      return new Cause(fault, List.of(), text);
    }
  }
}

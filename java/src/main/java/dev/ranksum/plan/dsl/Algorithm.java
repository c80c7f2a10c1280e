package dev.ranksum.plan.dsl;

/** What {@code plan build} runs: the class in a user's source file implements this. */
@FunctionalInterface
public interface Algorithm {
  /** States the steps of every rank. */
  void define(Program program);
}

package dev.ranksum.scenario.timing;

/**
 * What the host does after each iteration of the table's loop: nccl-tests' {@code -z}, by ordinal.
 */
public enum Blocking {
  NONE,
  WAIT_AND_BARRIER,
  WAIT,
  WAIT_AND_UNTIMED_BARRIER
}

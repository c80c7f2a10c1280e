package dev.ranksum.plan.dsl;

/** Whether scratch has room for packets. */
public enum Protocol {
  /** Steps may use packets, which carry their own flags and need no signal. */
  LL,
  /** Plain data only, ordered by signals. */
  SIMPLE
}

package dev.ranksum.scenario.timing;

/**
 * How a loop of calls is handed to the device.
 *
 * @param group how many calls go into each group; 0 for no groups
 * @param graph whether the loop is captured once and replayed
 */
public record Submission(int group, boolean graph) {
  public static final Submission PLAIN = new Submission(0, false);
  public static final Submission GRAPH = new Submission(0, true);
}

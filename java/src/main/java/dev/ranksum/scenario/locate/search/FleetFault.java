package dev.ranksum.scenario.locate.search;

import dev.ranksum.data.Labelled;
import dev.ranksum.data.Status;
import java.util.Comparator;
import java.util.List;

/**
 * Something that the search found at fault.
 *
 * @param name the switch's; otherwise empty
 * @param evidence the jobs that it made fail or slow, of which the first is the worst
 * @param tried how many jobs it was in
 */
public record FleetFault(
    Reach reach,
    String name,
    List<Integer> nodes,
    Status status,
    List<JobOutcome> evidence,
    int tried,
    String cause) {

  /** What is at fault. */
  public enum Reach implements Labelled {
    NODE,
    /** A node that was in failed jobs, with too little to show that it was their cause. */
    SUSPECT,
    PAIR,
    SWITCH,
    /** All nodes fail alike. */
    LIBRARY,
    /** A large job fails, and none of its halves does. */
    SCALE
  }

  static FleetFault of(Reach reach, String name, List<Integer> nodes, List<JobSample> tried) {
    List<JobSample> bad =
        tried.stream()
            .filter(JobSample::bad)
            .sorted(Comparator.comparing((JobSample each) -> each.job().status()).reversed())
            .toList();
    JobSample worst = bad.getFirst();
    return new FleetFault(
        reach,
        name,
        nodes,
        worst.job().status().worst(Status.SLOW),
        bad.stream().map(JobSample::job).toList(),
        tried.size(),
        worst.cause());
  }
}

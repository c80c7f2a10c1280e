package dev.ranksum.scenario.locate.search;

import dev.ranksum.data.Status;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How one job of the search ended.
 *
 * @param round from 1
 * @param status never slow: that is judged against the round's other jobs
 * @param models each node's GPU model; empty if the job did not get far enough to say
 * @param micros the best time of each size
 * @param culprit the rank that the job's own diagnosis points to
 */
public record JobOutcome(
    int round,
    List<Integer> nodes,
    Status status,
    List<String> models,
    Map<String, Double> micros,
    long checkedCalls,
    @Nullable RankOnNode culprit,
    String cause) {

  /**
   * A rank by its place, which is the same in every job.
   *
   * @param gpu empty on the host device
   */
  public record RankOnNode(int node, int localRank, String gpu) {}

  public JobOutcome {
    Objects.requireNonNull(status, "a job has no status");
    Objects.requireNonNull(cause, "a job has no cause");
    if (nodes.isEmpty() || (!models.isEmpty() && models.size() != nodes.size())) {
      throw new IllegalArgumentException("a job has no nodes, or not one model for each");
    }
  }

  public boolean failed() {
    return status != Status.PASS;
  }
}

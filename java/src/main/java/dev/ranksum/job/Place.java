package dev.ranksum.job;

/**
 * Where a rank runs.
 *
 * @param jobRank its rank in the whole job, which is what messages name
 * @param node the job's node number, from 0, as {@code --nodes} splits them
 * @param localRank its index among the job's ranks on that node
 */
public record Place(int jobRank, int node, int localRank, String host) {
  @Override
  public String toString() {
    return "rank " + jobRank + " (" + host + ")";
  }
}

package dev.ranksum.scenario.locate.search;

import java.util.List;

/**
 * What a job of one or two nodes says of one symptom: failing outright, or being slow.
 *
 * @param striking whether it is to be repeated even if it is the only bad one of its nodes
 * @param cause empty unless it is bad
 */
record JobSample(JobOutcome job, boolean bad, boolean striking, String cause) {
  static JobSample ofFailure(JobOutcome job) {
    return new JobSample(job, job.failed(), job.failed(), job.cause());
  }

  List<Integer> nodes() {
    return job.nodes();
  }

  /** The other node of a pair; for a job of one, that node. */
  int partnerOf(int node) {
    return nodes().getFirst() == node ? nodes().getLast() : nodes().getFirst();
  }

  /** The nodes in order, so that equal pairs are equal. */
  List<Integer> pair() {
    return nodes().getFirst() <= nodes().getLast() ? nodes() : nodes().reversed();
  }
}

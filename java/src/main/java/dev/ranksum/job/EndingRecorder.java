package dev.ranksum.job;

import dev.ranksum.data.Status;

/** This process's part in keeping results. It is called while ranks may be stuck. */
public interface EndingRecorder {
  /** For a job that keeps no results. */
  EndingRecorder NONE = new EndingRecorder() {};

  /** The worst result that this process knows of. It must not block. */
  default Status soFar() {
    return Status.PASS;
  }

  /** Called in rank 0's process, and in the process that reports in its place if it cannot. */
  default void record(Ending ending) {}
}

package dev.ranksum.job.mpi;

import dev.ranksum.data.RanksumException;

/** What both bindings say about MPI. */
final class MpiTexts {
  private MpiTexts() {}

  static RanksumException failed(String text) {
    return RanksumException.unfit(
        "MPI failed: " + text, "Check that a plain MPI program runs between these hosts");
  }

  static RanksumException noThreads() {
    return RanksumException.unfit(
        "this MPI does not grant MPI_THREAD_MULTIPLE",
        "Use Open MPI 4 or newer, or an MPICH built with threads");
  }

  /** The library's name and number, without the build details that follow. */
  static String shortVersion(String banner) {
    return banner
        .replaceFirst("(?s)[,\n].*", "")
        .replaceAll("(?i)\\s*version\\s*:\\s+|\\s+", " ")
        .strip();
  }
}

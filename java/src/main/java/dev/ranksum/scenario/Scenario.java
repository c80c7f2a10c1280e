package dev.ranksum.scenario;

import dev.ranksum.job.mpi.Mpi;
import java.util.OptionalInt;

/** What a command does on each rank. */
@FunctionalInterface
public interface Scenario {
  /**
   * Runs once per rank. The job's exit code is the worst of the cases that rank 0 has recorded.
   * Whatever this throws, on any rank, ends the whole job with one message.
   */
  void run(Session session);

  /** Runs once per process, as soon as MPI has started and before any collective. */
  default void beforeStartUp(Mpi mpi) {}

  /** The GPU of each process's first rank, if it is not to follow from the process's place. */
  default OptionalInt firstGpu() {
    return OptionalInt.empty();
  }

  /** Whether to keep the cases, and by default the seed, of the run that is in {@code --out}. */
  default boolean resumes() {
    return false;
  }
}

package dev.ranksum.job.mpi;

import dev.ranksum.data.Choices;
import dev.ranksum.data.RanksumException;
import java.util.List;

/** A started MPI library. Any thread may use it, and it starts only once in a process. */
public interface Mpi {
  /** The binding of a job that has no MPI. */
  String NONE = "none";

  /** Whether the launcher found no MPI, or the user wants none. */
  static boolean isOff() {
    return NONE.equals(System.getenv("RANKSUM_MPI_BINDING"));
  }

  /** Starts MPI through mpi.jar if that loads, else through FFM, unless the environment chooses. */
  static Mpi start() {
    String forced = System.getenv("RANKSUM_MPI_BINDING");
    boolean free = forced == null || forced.isEmpty();
    if (!free
        && Choices.pick("RANKSUM_MPI_BINDING", forced, List.of("java", "ffm", NONE), name -> name)
            .equals("ffm")) {
      return new FfmMpi();
    }
    try {
      Class.forName("mpi.MPI");
    } catch (ClassNotFoundException | LinkageError absent) {
      if (free) {
        return new FfmMpi();
      }
      throw RanksumException.unfit(
          "Open MPI's Java bindings do not load (" + absent + ")",
          "Unset RANKSUM_MPI_BINDING to use libmpi directly");
    }
    return new JavaMpi();
  }

  /** "java" or "ffm". */
  String binding();

  /** Such as "Open MPI v4.1.4". */
  String version();

  MpiComm world();

  /** Whether {@link #finish} waits for answers from peers that may have stopped giving them. */
  default boolean flushesAtFinish() {
    return false;
  }

  /** Collective. */
  void finish();
}

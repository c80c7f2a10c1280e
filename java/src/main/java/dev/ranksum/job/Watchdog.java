package dev.ranksum.job;

import java.util.Optional;
import java.util.function.Supplier;

/** Ends the job with an explanation when a rank makes no progress for the timeout, or is lost. */
public interface Watchdog {
  /** Says what this rank is starting, such as a case's name. Counts as progress. */
  void enter(String activity);

  /** Counts as progress. Cheap enough for an inner loop. */
  void progress();

  /**
   * Adds a source for the hang message, such as whom a kernel is waiting for. It is called on
   * another thread while this rank may be stuck, so it must not call MPI or the device.
   */
  Registration describeWith(Supplier<Optional<String>> source);

  /** Adds work to run before a hung job exits, such as making spinning kernels return. */
  Registration onAbort(Runnable work);

  /** Undoes a registration. */
  interface Registration extends AutoCloseable {
    @Override
    void close();
  }
}

package dev.ranksum.transport;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** The pause in a polling loop: spins at first, then yields, then sleeps for ever longer. */
public final class Backoff {
  private static final int SPINS = 64;
  private static final long LONGEST_SLEEP_NANOS = 1_000_000;

  private final long awakeNanos;
  private int spins;
  private long since;

  /** A pause that does not sleep until the loop has found nothing to do for {@code awake}. */
  public Backoff(Duration awake) {
    awakeNanos = awake.toNanos();
  }

  public void reset() {
    spins = 0;
  }

  public void pause() {
    if (!pauseAwake()) {
      sleep();
    }
  }

  /** Spins or yields once; false if it is time to sleep instead. */
  @SuppressWarnings("ThreadPriorityCheck") // Ranks may outnumber cores.
  boolean pauseAwake() {
    if (spins < SPINS) {
      if (++spins == SPINS) {
        since = System.nanoTime();
      }
      Thread.onSpinWait();
      return true;
    }
    if (System.nanoTime() - since >= awakeNanos) {
      return false;
    }
    Thread.yield();
    return true;
  }

  /** In proportion, so that oversleeping adds little to the time already spent. */
  void sleep() {
    LockSupport.parkNanos(Math.min((System.nanoTime() - since) / 64, LONGEST_SLEEP_NANOS));
  }
}

package dev.ranksum.job;

import java.util.concurrent.locks.LockSupport;

/** How a polling thread waits: it spins, then yields, then sleeps for a share of its wait. */
public final class Backoff {
  private static final long LONGEST_SLEEP_NANOS = 1_000_000;
  private static final int SLEEP_SHARE = 32;

  private final long spinNanos;
  private final long yieldNanos;

  /** Where ranks are short of cores, a waiter makes way for the ranks it waits for much sooner. */
  Backoff(int ranksOnMachine) {
    boolean crowded = 2 * ranksOnMachine > Runtime.getRuntime().availableProcessors();
    spinNanos = crowded ? 2_000 : 50_000;
    yieldNanos = crowded ? 500_000 : 20_000_000;
  }

  /** Waits a little, in a wait that began at {@code start} by {@link System#nanoTime}. */
  @SuppressWarnings("ThreadPriorityCheck") // Yielding is the point: ranks may outnumber cores.
  public void pause(long start) {
    long waited = System.nanoTime() - start;
    if (waited < spinNanos) {
      Thread.onSpinWait();
    } else if (waited < yieldNanos) {
      Thread.yield();
    } else {
      LockSupport.parkNanos(Math.min(LONGEST_SLEEP_NANOS, waited / SLEEP_SHARE));
    }
  }
}

package dev.ranksum.data;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * How a polling thread waits: it spins, then yields, then sleeps for a share of the time that it
 * has waited, so that oversleeping adds little. A wait's {@code start} is from {@link
 * System#nanoTime}.
 */
public record Backoff(long spinNanos, long awakeNanos, long longestSleepNanos) {
  /** For the host device's threads, which may outnumber the cores. */
  public static final Backoff HOST_THREADS = new Backoff(1_000, 500_000, 50_000);

  /** MPI moves data only while it is polled, so only a transfer this late is worth sleeping in. */
  public static final Backoff TRANSFER = new Backoff(2_000, 50_000_000, 1_000_000);

  /** For a wait whose end is in nobody's timing. */
  public static final Backoff ASLEEP = new Backoff(0, 0, 1_000_000);

  private static final int SLEEP_SHARE = 32;

  /** Where ranks are short of cores, a waiter makes way for the ranks it waits for much sooner. */
  public static Backoff amongRanks(int ranksOnMachine) {
    boolean crowded = 2 * ranksOnMachine > Runtime.getRuntime().availableProcessors();
    return crowded
        ? new Backoff(2_000, 500_000, 1_000_000)
        : new Backoff(50_000, 20_000_000, 1_000_000);
  }

  public void pause(long start) {
    if (!pauseAwake(start)) {
      sleep(start);
    }
  }

  /** Spins or yields once; false if it is time to sleep instead. */
  @SuppressWarnings("ThreadPriorityCheck") // The awaited thread may need this very core.
  public boolean pauseAwake(long start) {
    long waited = System.nanoTime() - start;
    if (waited < spinNanos) {
      Thread.onSpinWait();
    } else if (waited < awakeNanos) {
      Thread.yield();
    }
    return waited < awakeNanos;
  }

  public void sleep(long start) {
    LockSupport.parkNanos(Math.min(longestSleepNanos, (System.nanoTime() - start) / SLEEP_SHARE));
  }

  /** Whether the condition comes true before it is time to sleep. */
  public boolean awaitAwake(BooleanSupplier condition) {
    for (long start = System.nanoTime(); !condition.getAsBoolean(); ) {
      if (!pauseAwake(start)) {
        return false;
      }
    }
    return true;
  }

  public void await(BooleanSupplier condition) {
    for (long start = System.nanoTime(); !condition.getAsBoolean(); ) {
      pause(start);
    }
  }

  /** As {@link #await}, but gives up after {@code limit}. */
  public void await(Duration limit, BooleanSupplier condition) {
    long start = System.nanoTime();
    await(() -> condition.getAsBoolean() || System.nanoTime() - start >= limit.toNanos());
  }
}

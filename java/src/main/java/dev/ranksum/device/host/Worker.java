package dev.ranksum.device.host;

import dev.ranksum.data.Backoff;
import dev.ranksum.device.support.PendingFailure;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * A thread that runs tasks in order. Those who wait for it sleep: to the scheduler a thread that
 * yields is busy, so it would leave two ranks' kernels on one core and their waiters on the next.
 */
final class Worker {
  /** As on a GPU, a caller that gets too far ahead waits. */
  private static final int MAX_QUEUED = 1 << 15;

  private static final Backoff BEFORE_SLEEP = new Backoff(1_000, 10_000, 0);

  /** Long enough to bridge the gaps between a caller's launches. */
  private static final Backoff IDLE = new Backoff(1_000, 50_000, 0);

  private record Waiter(Thread thread, long tasks) {}

  private final Queue<Waiter> waiters = new ConcurrentLinkedQueue<>();
  private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
  private final AtomicLong submitted = new AtomicLong();
  private final AtomicLong finished = new AtomicLong();
  private final PendingFailure failure;
  private final Thread thread;
  private volatile boolean asleep;
  private volatile boolean stopping;

  Worker(String name, PendingFailure failure) {
    this.failure = failure;
    thread = Thread.ofPlatform().name(name).daemon().start(this::work);
  }

  void submit(Runnable task) {
    if (backlog() >= MAX_QUEUED) {
      awaitFinished(submitted.get() - MAX_QUEUED / 2, Long.MAX_VALUE);
    }
    submitted.incrementAndGet();
    tasks.add(task);
    if (asleep) {
      LockSupport.unpark(thread);
    }
  }

  boolean isIdle() {
    return backlog() == 0;
  }

  /** Waits until every task submitted so far has run. */
  void catchUp() {
    awaitFinished(submitted.get(), Long.MAX_VALUE);
  }

  /** The same, for no longer than {@code limit}. */
  void catchUp(Duration limit) {
    awaitFinished(submitted.get(), limit.toNanos());
  }

  private void awaitFinished(long count, long limitNanos) {
    if (BEFORE_SLEEP.awaitAwake(() -> finished.get() >= count)) {
      return;
    }
    Waiter waiter = new Waiter(Thread.currentThread(), count);
    waiters.add(waiter);
    long start = System.nanoTime();
    for (long left = limitNanos; finished.get() < count && left > 0; ) {
      LockSupport.parkNanos(left);
      left = limitNanos - (System.nanoTime() - start);
    }
    waiters.removeIf(other -> other.thread().equals(waiter.thread()));
  }

  /** Lets the thread end once it has run what is queued. */
  void stop() {
    stopping = true;
    LockSupport.unpark(thread);
  }

  private long backlog() {
    long done = finished.get();
    return submitted.get() - done;
  }

  private void wakeWaiters(long done) {
    if (!waiters.isEmpty()) {
      for (Waiter waiter : waiters) {
        if (done >= waiter.tasks()) {
          LockSupport.unpark(waiter.thread());
        }
      }
    }
  }

  private void work() {
    BooleanSupplier wanted = () -> stopping || !tasks.isEmpty();
    while (!stopping || !tasks.isEmpty()) {
      Runnable task = tasks.poll();
      if (task != null) {
        failure.attempt(task);
        wakeWaiters(finished.incrementAndGet());
      } else if (!IDLE.awaitAwake(wanted)) {
        asleep = true;
        while (!wanted.getAsBoolean()) {
          LockSupport.park();
        }
        asleep = false;
      }
    }
  }
}

package dev.ranksum.device.host;

import dev.ranksum.data.Backoff;
import dev.ranksum.device.support.PendingFailure;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** A thread that runs tasks in order. */
final class Worker {
  /** As on a GPU, a caller that gets too far ahead waits. */
  private static final int MAX_QUEUED = 1 << 15;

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
      Backoff.HOST_THREADS.await(() -> backlog() < MAX_QUEUED / 2);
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

  /** Comes true once every task submitted so far has run. */
  BooleanSupplier caughtUp() {
    long target = submitted.get();
    return () -> finished.get() >= target;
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

  private void work() {
    BooleanSupplier wanted = () -> stopping || !tasks.isEmpty();
    while (!stopping || !tasks.isEmpty()) {
      Runnable task = tasks.poll();
      if (task != null) {
        failure.attempt(task);
        finished.incrementAndGet();
      } else if (!Backoff.HOST_THREADS.awaitAwake(wanted)) {
        asleep = true;
        while (!wanted.getAsBoolean()) {
          LockSupport.park();
        }
        asleep = false;
      }
    }
  }
}

package dev.ranksum.device.support;

import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Carries the first failure of queued work to the thread that waits for it. */
public final class PendingFailure {
  private final AtomicReference<@Nullable Throwable> first = new AtomicReference<>();

  /** Runs {@code work}, keeping what it throws. */
  public void attempt(Runnable work) {
    try {
      work.run();
    } catch (Throwable t) {
      first.compareAndSet(null, t);
    }
  }

  /** Throws the kept failure, once. */
  public void rethrow() {
    if (first.get() == null) {
      return;
    }
    switch (first.getAndSet(null)) {
      case null -> {}
      case RuntimeException e -> throw e;
      case Error e -> throw e;
      case Throwable t -> throw new IllegalStateException("queued work failed", t);
    }
  }
}

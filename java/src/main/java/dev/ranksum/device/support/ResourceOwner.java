package dev.ranksum.device.support;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;

/** Remembers how to release what a device has made, so that each is released exactly once. */
public final class ResourceOwner {
  private final SequencedSet<Lease> open = new LinkedHashSet<>();

  /** One thing to release. */
  public final class Lease {
    private final Runnable release;
    private volatile boolean closed;

    private Lease(Runnable release) {
      this.release = release;
    }

    public boolean isClosed() {
      return closed;
    }

    public void requireOpen(String what) {
      if (closed) {
        throw new IllegalStateException(what + " is closed");
      }
    }

    public void close() {
      if (forget(this)) {
        try {
          release.run();
        } finally {
          closed = true;
        }
      }
    }
  }

  public synchronized Lease lease(Runnable release) {
    Lease lease = new Lease(release);
    open.add(lease);
    return lease;
  }

  private synchronized boolean forget(Lease lease) {
    return open.remove(lease);
  }

  private synchronized List<Runnable> newestFirst() {
    return open.reversed().stream().<Runnable>map(lease -> lease::close).toList();
  }

  /** Releases all that is left, newest first. */
  public void close() {
    runAll(newestFirst());
  }

  /** Runs every step, and then throws the first failure. */
  public static void runAll(List<Runnable> steps) {
    PendingFailure failure = new PendingFailure();
    steps.forEach(failure::attempt);
    failure.rethrow();
  }
}

package dev.ranksum.transport;

import dev.ranksum.data.Backoff;
import dev.ranksum.data.RanksumException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A thread that serves kernels' requests: it spins while there is work, and backs off after. */
public final class ProxyThread implements AutoCloseable {
  private static final Backoff IDLE = new Backoff(2_000, 2_000_000, 1_000_000);

  /** What a step came to. */
  public enum Step {
    IDLE,
    /** A transfer is under way, and moves only while it is polled. */
    AWAITING,
    ADVANCED
  }

  private final Thread thread;
  private volatile boolean stopping;
  private volatile boolean dozing;
  private volatile @Nullable Throwable failure;

  /**
   * Starts the thread.
   *
   * @param step does a little work without blocking
   * @param onFailure runs on the thread if a step throws, after which there are no more steps
   */
  public ProxyThread(String name, Supplier<Step> step, Runnable onFailure) {
    thread = Thread.ofPlatform().name(name).daemon().start(() -> serve(step, onFailure));
  }

  private void serve(Supplier<Step> step, Runnable onFailure) {
    long since = System.nanoTime();
    try {
      while (!stopping) {
        Step last = step.get();
        if (last == Step.AWAITING) {
          Backoff.TRANSFER.pause(since);
        } else if (last == Step.ADVANCED || (!IDLE.pauseAwake(since) && doze(since))) {
          since = System.nanoTime();
        }
      }
    } catch (RuntimeException | Error e) {
      failure = e;
      onFailure.run();
    }
  }

  /** Sleeps once, and says whether {@link #wake} was called meanwhile. */
  private boolean doze(long idleSince) {
    dozing = true;
    IDLE.sleep(idleSince);
    boolean woken = !dozing;
    dozing = false;
    return woken;
  }

  /** Says that work is coming. It only saves time: a sleeping thread finds work by itself. */
  public void wake() {
    if (dozing) {
      dozing = false;
      LockSupport.unpark(thread);
    }
  }

  /** Throws if a step has failed. */
  public void check() {
    Throwable cause = failure;
    if (cause != null) {
      throw new RanksumException(
          RanksumException.Kind.UNFIT, "the proxy between nodes failed: " + cause, cause);
    }
  }

  @Override
  public void close() {
    stopping = true;
    try {
      thread.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("interrupted while the proxy was stopping", e);
    }
  }
}

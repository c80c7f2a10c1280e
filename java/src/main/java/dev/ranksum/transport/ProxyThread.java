package dev.ranksum.transport;

import dev.ranksum.data.RanksumException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A thread that serves kernels' requests: it spins while there is work, and backs off after. */
public final class ProxyThread implements AutoCloseable {
  private static final Duration AWAKE = Duration.ofMillis(2);

  private final Thread thread;
  private volatile boolean stopping;
  private volatile boolean dozing;
  private volatile @Nullable Throwable failure;

  /**
   * Starts the thread.
   *
   * @param step does a little work without blocking, and says whether there was any to do
   * @param onFailure runs on the thread if a step throws, after which there are no more steps
   */
  public ProxyThread(String name, BooleanSupplier step, Runnable onFailure) {
    thread = Thread.ofPlatform().name(name).daemon().start(() -> serve(step, onFailure));
  }

  private void serve(BooleanSupplier step, Runnable onFailure) {
    Backoff backoff = new Backoff(AWAKE);
    try {
      while (!stopping) {
        if (step.getAsBoolean()) {
          backoff.reset();
        } else if (!backoff.pauseAwake()) {
          doze(backoff);
        }
      }
    } catch (RuntimeException | Error e) {
      failure = e;
      onFailure.run();
    }
  }

  private void doze(Backoff backoff) {
    dozing = true;
    backoff.sleep();
    if (!dozing) {
      backoff.reset();
    }
    dozing = false;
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

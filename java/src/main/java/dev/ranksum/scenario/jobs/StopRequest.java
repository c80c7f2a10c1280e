package dev.ranksum.scenario.jobs;

import dev.ranksum.data.Status;
import dev.ranksum.job.Exit;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.ToIntFunction;

/** A request to stop starting jobs, such as Slurm's SIGTERM at the time limit or on pre-emption. */
public final class StopRequest {
  /** The child's grace, and time to write the report. */
  private static final Duration WINDING_UP = ChildJob.GRACE.plusSeconds(30);

  /** Slurm signals every process at once, and a job may be the first to act on it. */
  private static final Duration SIGNAL_SKEW = Duration.ofMillis(500);

  private final CountDownLatch requested = new CountDownLatch(1);

  /** Runs work that SIGTERM, SIGINT and SIGHUP ask to stop; its exit code is then the JVM's. */
  public static int onSignal(ToIntFunction<StopRequest> work) {
    StopRequest stop = new StopRequest();
    CompletableFuture<Integer> exitCode = new CompletableFuture<>();
    Thread hook =
        new Thread(
            () -> {
              stop.request();
              int code =
                  exitCode
                      .completeOnTimeout(
                          Status.INCOMPLETE.exitCode(), WINDING_UP.toSeconds(), TimeUnit.SECONDS)
                      .join();
              System.out.flush();
              Exit.tellLauncher(code);
              Runtime.getRuntime().halt(code);
            });
    Runtime.getRuntime().addShutdownHook(hook);
    int code = Status.ERROR.exitCode();
    try {
      code = work.applyAsInt(stop);
      return code;
    } finally {
      exitCode.complete(code);
      try {
        Runtime.getRuntime().removeShutdownHook(hook);
      } catch (IllegalStateException _) {
        // The hook is running, and ends the JVM with this code.
      }
    }
  }

  public void request() {
    requested.countDown();
  }

  public boolean isRequested() {
    return requested.getCount() == 0;
  }

  /** Waits a while for a request, and says whether there is one. */
  public boolean comesSoon() {
    try {
      return requested.await(SIGNAL_SKEW.toNanos(), TimeUnit.NANOSECONDS);
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
      request();
      return true;
    }
  }
}

package dev.ranksum.job;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.ranksum.data.Labelled;
import dev.ranksum.data.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/**
 * Rewrites a file twice a second, by which the launcher knows that this JVM is not frozen. Its line
 * is: host, count, stage, timeout in seconds, and the exit code to use should the beats stop.
 */
final class Heartbeat {
  private static final long PERIOD_NANOS = 500_000_000;

  enum Stage implements Labelled {
    STARTING,
    RUNNING,
    LEFT
  }

  private final String file = System.getenv().getOrDefault("RANKSUM_HEARTBEAT_FILE", "");
  private final String host = LaunchVariables.host();
  private final long timeoutSeconds;
  private final EndingRecorder recorder;
  private Stage stage = Stage.STARTING;
  private long count;

  Heartbeat(Duration timeout, EndingRecorder recorder) {
    timeoutSeconds = Math.ceilDiv(timeout.toMillis(), 1000);
    this.recorder = recorder;
  }

  /** The first beat is written by the caller, so that nothing is loaded beside MPI's start. */
  void start() {
    enter(Stage.STARTING);
    if (!file.isEmpty()) {
      Thread.ofPlatform().daemon().name("ranksum-heartbeat").start(this::keepBeating);
    }
  }

  synchronized void enter(Stage next) {
    stage = next;
    beat();
  }

  private void keepBeating() {
    while (true) {
      LockSupport.parkNanos(PERIOD_NANOS);
      beat();
    }
  }

  private synchronized void beat() {
    if (file.isEmpty()) {
      return;
    }
    int exitCode = recorder.soFar().worst(Status.HANG).exitCode();
    String line =
        "%s %s %s %s %s\n".formatted(host, ++count, stage.label(), timeoutSeconds, exitCode);
    try {
      // Not truncated first, since it may be read at any moment. Only its first line counts.
      Files.writeString(Path.of(file), line, CREATE, WRITE);
    } catch (IOException _) {
      // The launcher has gone, and taken its directory with it.
    }
  }
}

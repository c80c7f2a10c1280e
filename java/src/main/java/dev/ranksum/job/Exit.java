package dev.ranksum.job;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.ranksum.data.Backoff;
import java.io.IOException;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** The last things that a process does. */
public final class Exit {
  private Exit() {}

  /** Tells the launcher the job's exit code, which it cannot tell from java's or mpirun's own. */
  public static void tellLauncher(int exitCode) {
    String file = System.getenv("RANKSUM_VERDICT_FILE");
    if (file != null && !file.isEmpty()) {
      try {
        // Not truncated first, since ranks may share the file and read it at any moment.
        Files.writeString(Path.of(file), exitCode + "\n", CREATE, WRITE);
      } catch (IOException _) {
        // The launcher then goes by the exit status, and takes 1 for an error.
      }
    }
  }

  /** Prints the job's one message. */
  public static void print(String message) {
    System.err.print("ranksum: " + message + "\n");
    System.err.flush();
  }

  /** What to tell the user about an exception: its message, or its stack if it is our bug. */
  public static String describe(Throwable thrown) {
    return RankFailure.of(thrown).message();
  }

  /** Runs pieces of work side by side, and waits no longer than {@code limit} for them. */
  static void attempt(List<Runnable> work, Duration limit) {

    List<Thread> threads = work.stream().map(Thread.ofPlatform().daemon()::start).toList();
    Backoff.ASLEEP.await(limit, () -> threads.stream().noneMatch(Thread::isAlive));
  }

  /** Ends the process without libraries' exit handlers, which wait for stuck work or abort. */
  static void now(int exitCode) {
    try {
      Linker linker = Linker.nativeLinker();
      linker
          .downcallHandle(
              linker.defaultLookup().findOrThrow("_exit"),
              FunctionDescriptor.ofVoid(ValueLayout.JAVA_INT))
          .invokeExact(exitCode);
    } catch (Throwable _) {
      Runtime.getRuntime().halt(exitCode);
    }
  }

  /** Blocks the calling thread while another ends the process. */
  static Error await() {
    while (true) {
      LockSupport.parkNanos(Long.MAX_VALUE);
      var _ = Thread.interrupted();
    }
  }
}

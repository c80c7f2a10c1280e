package dev.ranksum.scenario.timing;

import dev.ranksum.data.Backoff;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * The JVM's compiler threads. Long after a warm-up they still compile the harness, and on {@code
 * host} the core that one takes leaves two ranks' kernels to share another.
 */
public final class CompilerThreads {
  private static final Duration PERIOD = Duration.ofMillis(50);

  /** Each thread's stat file, which starts "ID (NAME) STATE". */
  private final List<Path> stats;

  /** Those among the threads in this directory, such as /proc/self/task. */
  public CompilerThreads(Path tasks) {
    try (Stream<Path> threads = Files.list(tasks)) {
      stats =
          threads
              .map(thread -> thread.resolve("stat"))
              .filter(stat -> read(stat).contains(" CompilerThre)"))
              .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Sleeps until none of them is at work, or for this many periods of 50 ms. */
  public void awaitRest(int periods) {
    Backoff.ASLEEP.await(PERIOD.multipliedBy(periods), this::areResting);
  }

  boolean areResting() {
    return stats.stream().noneMatch(stat -> read(stat).contains(") R "));
  }

  private static String read(Path stat) {
    try {
      return Files.readString(stat, StandardCharsets.ISO_8859_1);
    } catch (IOException _) {
      // The thread has ended.
      return "";
    }
  }
}

package dev.ranksum.report;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.SystemFiles;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;

/**
 * Keeps a second run out of a directory, and never outlives its process.
 *
 * <p>The system's lock decides on one host. Between hosts it may be missing or silently local, as
 * on Lustre without {@code flock} or NFS with {@code nolock}. So the holder also keeps rewriting a
 * file, and a run on another host takes over only when that file has stood still for a while. No
 * two clocks are compared.
 */
public final class DirectoryLock implements AutoCloseable {
  /** Changes for as long as the holder lives, even if its work is stuck. */
  public static final String HEARTBEAT = ".lock-holder";

  private static final Duration BEAT = Duration.ofSeconds(1);
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  private final Path heartbeat;
  private final FileChannel channel;
  private final String holder =
      "process " + ProcessHandle.current().pid() + " on " + SystemFiles.hostName();
  private boolean held;

  private DirectoryLock(Path directory) throws IOException {
    heartbeat = directory.resolve(HEARTBEAT);
    channel =
        FileChannel.open(
            directory.resolve(".lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
  }

  /** Takes a directory, making it if need be, or refuses because a run is going on in it. */
  public static DirectoryLock take(Path directory) {
    OutputFiles.createDirectories(directory);
    return tryTake(directory)
        .orElseThrow(
            () ->
                RanksumException.unfit(
                    "the run in %s is still running (%s)"
                        .formatted(
                            directory,
                            SystemFiles.read(directory.resolve(HEARTBEAT))
                                .lines()
                                .findFirst()
                                .orElse("in another process")),
                    "Wait for it, or use another directory"));
  }

  /** Empty if another run has the directory. */
  public static Optional<DirectoryLock> tryTake(Path directory) {
    return tryTake(directory, PATIENCE);
  }

  static Optional<DirectoryLock> tryTake(Path directory, Duration patience) {
    try {
      DirectoryLock lock = new DirectoryLock(directory);
      try {
        lock.acquire(patience);
      } finally {
        if (!lock.held) {
          lock.close();
        }
      }
      return lock.held ? Optional.of(lock) : Optional.empty();
    } catch (IOException e) {
      throw OutputFiles.cannotWrite(directory, e);
    }
  }

  private void acquire(Duration patience) throws IOException {
    boolean aloneOnThisHost = true;
    try {
      if (channel.tryLock() == null) {
        return;
      }
    } catch (OverlappingFileLockException _) {
      return;
    } catch (IOException _) {
      aloneOnThisHost = false;
    }
    if (Files.exists(heartbeat)) {
      String seen = SystemFiles.read(heartbeat);
      boolean dead = aloneOnThisHost && seen.contains(" on " + SystemFiles.hostName() + "\n");
      if (!dead && changesWithin(seen, patience)) {
        return;
      }
      Files.deleteIfExists(heartbeat);
    }
    try {
      Files.createFile(heartbeat);
    } catch (FileAlreadyExistsException _) {
      return;
    }
    held = true;
    beat();
    Thread.ofPlatform().daemon().name("lock-heartbeat").start(this::keepBeating);
  }

  private boolean changesWithin(String seen, Duration patience) {
    long start = System.nanoTime();
    while (SystemFiles.read(heartbeat).equals(seen)) {
      if (System.nanoTime() - start > patience.toNanos()) {
        return false;
      }
      LockSupport.parkNanos(BEAT.toNanos() / 4);
    }
    return true;
  }

  private void keepBeating() {
    do {
      LockSupport.parkNanos(BEAT.toNanos());
    } while (beat());
  }

  private synchronized boolean beat() {
    try {
      if (held) {
        // Not truncated first, so that a reader always finds the holder's name.
        Files.writeString(
            heartbeat, holder + "\n" + System.nanoTime() + "\n", StandardOpenOption.WRITE);
      }
    } catch (IOException _) {
      // Writing the result reports a file system that stays out of order.
    }
    return held;
  }

  @Override
  public synchronized void close() {
    try (FileChannel _ = channel) {
      if (held) {
        held = false;
        Files.deleteIfExists(heartbeat);
      }
    } catch (IOException e) {
      throw OutputFiles.cannotWrite(heartbeat, e);
    }
  }
}

package dev.ranksum.scenario.nightly;

import dev.ranksum.report.OutputFiles;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Optional;

/** Held while a night runs or is pruned. The system lets go of it however its process ends. */
final class NightLock implements AutoCloseable {
  private final Path directory;
  private final FileChannel channel;

  private NightLock(Path directory, FileChannel channel) {
    this.directory = directory;
    this.channel = channel;
  }

  /** Empty if another process has the night. */
  static Optional<NightLock> take(Path directory) {
    Path file = directory.resolve(".lock");
    NightLock lock;
    try {
      lock =
          new NightLock(
              directory,
              FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE));
    } catch (IOException e) {
      throw OutputFiles.cannotWrite(file, e);
    }
    if (lock.acquire()) {
      return Optional.of(lock);
    }
    lock.close();
    return Optional.empty();
  }

  private boolean acquire() {
    try {
      return channel.tryLock() != null;
    } catch (OverlappingFileLockException _) {
      return false;
    } catch (IOException _) {
      return true; // Lustre without flock has no locks, and nights must still run there.
    }
  }

  Path directory() {
    return directory;
  }

  @Override
  public void close() {
    try {
      channel.close();
    } catch (IOException e) {
      throw OutputFiles.cannotWrite(directory, e);
    }
  }
}

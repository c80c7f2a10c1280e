package dev.ranksum.execute;

import dev.ranksum.collective.Communicator;
import dev.ranksum.device.Device;
import dev.ranksum.device.Stream;
import dev.ranksum.job.Ranks;

/** What running cases needs of a rank. It belongs to that rank's thread. */
public interface RankContext {
  Ranks ranks();

  Device device();

  /** The same on every rank. */
  long seed();

  /**
   * Waits until the stream is idle and the communicators are known to be healthy, which counts as
   * progress. If the work fails or hangs, this does not return.
   */
  void await(Stream stream, Communicator... communicators);

  /** This rank as one of {@code members}, some of the job's ranks. */
  default RankContext among(Ranks members, long ownSeed) {
    record Subset(RankContext whole, Ranks ranks, Device device, long seed) implements RankContext {
      @Override
      public void await(Stream stream, Communicator... communicators) {
        whole.await(stream, communicators);
      }
    }
    return new Subset(this, members, device(), ownSeed);
  }

  /** What {@link #await} waits for. Health is read last, so that work that gave up is not done. */
  static boolean isDone(Stream stream, Communicator... communicators) {
    boolean idle = stream.isIdleSoon();
    for (Communicator communicator : communicators) {
      communicator.checkHealth();
    }
    return idle;
  }
}

package dev.ranksum.job;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How to join a job.
 *
 * @param timeout no progress for this long is a hang; zero for never
 * @param nodes how many nodes to split one machine into, or 0 to take nodes as they are
 * @param expectedRanks how many ranks there must be, or 0 for any number
 * @param bootstrapInterface the network interface on which ranks meet, or null for any
 * @param options what must be the same in every process, as the user would type it
 */
public record JobSettings(
    Duration timeout,
    int ranksPerProcess,
    int nodes,
    int expectedRanks,
    @Nullable String bootstrapInterface,
    List<String> options) {

  /** The most ranks that one JVM drives. */
  public static final int MAX_RANKS_PER_PROCESS = 16;

  public static final int DEFAULT_TIMEOUT_SECONDS = 60;

  private static final Duration LONGEST_CONNECT = Duration.ofSeconds(20);

  /** A caller gives up before the watchdog does, since its failure has the better message. */
  Duration connectLimit() {
    Duration share = timeout.multipliedBy(3).dividedBy(4);
    return share.isZero() || share.compareTo(LONGEST_CONNECT) > 0 ? LONGEST_CONNECT : share;
  }

  public static JobSettings withTimeout(Duration timeout) {
    return new JobSettings(timeout, 1, 0, 0, null, List.of());
  }
}

package dev.ranksum.collective;

import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How to make a communicator. Every rank passes the same.
 *
 * @param timeout how long one wait may last; zero for ever
 * @param algorithm one of {@link Backend#algorithms}, or null to let the back end choose
 * @param tuning a table written by {@code bench --tune}, or null for the built-in one
 * @param flagBits the width of a packet's flag, 3 to 32; a narrow one wraps within a short test
 * @param firstEpoch where the call counter starts, to test it near 2^31 and 2^32
 * @param scratchBytes device memory to take, or 0 for the default; less makes pieces shorter
 * @param jitterNanos delays warps at random by up to this, to expose a missing sync or fence
 */
public record CommunicatorOptions(
    Duration timeout,
    @Nullable String algorithm,
    @Nullable Path tuning,
    int flagBits,
    long firstEpoch,
    long scratchBytes,
    int jitterNanos) {

  public static CommunicatorOptions withTimeout(Duration timeout) {
    return new CommunicatorOptions(timeout, null, null, 32, 0, 0, 0);
  }

  public CommunicatorOptions withAlgorithm(@Nullable String name) {
    return new CommunicatorOptions(
        timeout, name, tuning, flagBits, firstEpoch, scratchBytes, jitterNanos);
  }

  public CommunicatorOptions withTuning(@Nullable Path file) {
    return new CommunicatorOptions(
        timeout, algorithm, file, flagBits, firstEpoch, scratchBytes, jitterNanos);
  }

  public CommunicatorOptions withFlags(int bits, long epoch) {
    return new CommunicatorOptions(
        timeout, algorithm, tuning, bits, epoch, scratchBytes, jitterNanos);
  }

  public CommunicatorOptions withScratchBytes(long bytes) {
    return new CommunicatorOptions(
        timeout, algorithm, tuning, flagBits, firstEpoch, bytes, jitterNanos);
  }

  public CommunicatorOptions withJitterNanos(int nanos) {
    return new CommunicatorOptions(
        timeout, algorithm, tuning, flagBits, firstEpoch, scratchBytes, nanos);
  }
}

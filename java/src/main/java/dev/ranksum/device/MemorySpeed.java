package dev.ranksum.device;

/**
 * Internal: how fast a GPU's memory is, as its driver tells.
 *
 * @param cacheBytes the size of its L2 cache
 * @param bytesPerMicrosecond the peak rate of the memory behind that cache
 */
public record MemorySpeed(long cacheBytes, long bytesPerMicrosecond) {
  public static final MemorySpeed UNKNOWN = new MemorySpeed(0, 0);

  /** The lesser of each figure. */
  public MemorySpeed slowest(MemorySpeed other) {
    return new MemorySpeed(
        Math.min(cacheBytes, other.cacheBytes),
        Math.min(bytesPerMicrosecond, other.bytesPerMicrosecond));
  }
}

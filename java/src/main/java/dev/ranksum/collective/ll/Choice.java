package dev.ranksum.collective.ll;

/**
 * An algorithm and its launch shape. Each number is cut down to what the device and the scratch
 * allow, and 0 leaves it to the algorithm.
 *
 * @param blocks the most blocks to launch
 * @param threads in a block; the packet algorithms take more once they have run out of blocks
 * @param chunkBytes the most that a team of {@code staged} sends to one peer in one step
 */
public record Choice(LlAlgorithm algorithm, int blocks, int threads, int chunkBytes) {
  static final int MOST_THREADS = 1024;

  static Choice of(LlAlgorithm algorithm) {
    return new Choice(algorithm, 0, 0, 0);
  }

  /** Such as {@code staged, 512 threads, 4096-byte chunks}. */
  public String label() {
    return algorithm.label()
        + (blocks == 0 ? "" : ", " + blocks + " blocks")
        + (threads == 0 ? "" : ", " + threads + " threads")
        + (chunkBytes == 0 ? "" : ", " + chunkBytes + "-byte chunks");
  }

  int blocksWithin(int limit) {
    return blocks == 0 ? limit : Math.min(blocks, limit);
  }

  int threadsOr(int usual) {
    return threads == 0 ? usual : threads;
  }
}

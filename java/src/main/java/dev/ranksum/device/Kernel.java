package dev.ranksum.device;

import java.lang.foreign.MemorySegment;

/**
 * A loaded kernel, which takes one struct by value. On {@code host} each block is a thread, all
 * blocks run at once, and {@code threads} is ignored. One thread at a time may launch it.
 */
public interface Kernel {
  /**
   * Queues the kernel. {@code arguments} is native memory, copied before this returns. On a GPU
   * this allocates nothing and makes one native call.
   */
  void launch(Stream stream, int blocks, int threads, MemorySegment arguments);

  /**
   * As {@link #launch}, but from sm_90 on the kernel may start before the one ahead of it has
   * ended. It must call {@code awaitEarlierKernels()} before it touches memory.
   */
  void launchOverlapped(Stream stream, int blocks, int threads, MemorySegment arguments);

  /** How many blocks of this many threads the whole device can hold at once. */
  int residentBlocks(int threads);
}

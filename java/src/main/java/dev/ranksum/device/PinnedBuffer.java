package dev.ranksum.device;

import java.lang.foreign.MemorySegment;

/** Host memory that kernels reach at {@link #address}. */
public interface PinnedBuffer extends Buffer {
  /** The host's view, usable from any thread, also while the device is stuck. */
  MemorySegment segment();
}

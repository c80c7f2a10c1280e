package dev.ranksum.device.cuda;

import dev.ranksum.data.Sizes;
import dev.ranksum.device.PinnedBuffer;
import dev.ranksum.device.Stream;
import java.lang.foreign.MemorySegment;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Moves data through pinned memory, so that a transfer waits for its own stream and no other. */
final class BounceBuffers {
  private static final long BYTES = Sizes.MIB;

  private final CudaMemory memory;
  private final Queue<PinnedBuffer> free = new ConcurrentLinkedQueue<>();

  BounceBuffers(CudaMemory memory) {
    this.memory = memory;
    // Now, because pinning memory later can wait for running kernels.
    free.add(memory.allocatePinned(BYTES));
  }

  void upload(Stream stream, long destination, MemorySegment source) {
    PinnedBuffer bounce = take();
    long done = 0;
    do {
      long bytes = Math.min(BYTES, source.byteSize() - done);
      MemorySegment.copy(source, done, bounce.segment(), 0, bytes);
      stream.copy(destination + done, bounce.address(), bytes);
      stream.synchronize();
      done += bytes;
    } while (done < source.byteSize());
    free.add(bounce);
  }

  void download(Stream stream, MemorySegment destination, long source) {
    PinnedBuffer bounce = take();
    long done = 0;
    do {
      long bytes = Math.min(BYTES, destination.byteSize() - done);
      stream.copy(bounce.address(), source + done, bytes);
      stream.synchronize();
      MemorySegment.copy(bounce.segment(), 0, destination, done, bytes);
      done += bytes;
    } while (done < destination.byteSize());
    free.add(bounce);
  }

  private PinnedBuffer take() {
    PinnedBuffer bounce = free.poll();
    return bounce != null ? bounce : memory.allocatePinned(BYTES);
  }
}

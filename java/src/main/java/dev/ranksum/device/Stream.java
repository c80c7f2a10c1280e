package dev.ranksum.device;

import java.lang.foreign.MemorySegment;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** An ordered queue of work. Methods return once the work is queued, unless they say otherwise. */
public interface Stream extends AutoCloseable {
  /** The CUstream, for other libraries; 0 on {@code host}. */
  long handle();

  /** Internal: the same, for kernels that keep to their share of the device. */
  default long handleForCollectives() {
    return handle();
  }

  /** Copies between any two of device, peer and pinned memory. */
  void copy(long destination, long source, long bytes);

  void fill(long destination, byte value, long bytes);

  /** Copies to the device in stream order, and waits. The source may be on the Java heap. */
  void upload(long destination, MemorySegment source);

  /** Copies from the device in stream order, and waits. The destination may be on the Java heap. */
  void download(MemorySegment destination, long source);

  /**
   * Runs {@code work} on another thread in stream order, on every replay if captured. It must not
   * call the device. What it throws is thrown by {@link #synchronize}.
   */
  void hostCall(Runnable work);

  void record(Event event);

  void waitFor(Event event);

  /** Whether all queued work has ended. Throws if any of it failed. */
  boolean isIdle();

  /** For a loop that polls: where that would take a core from the work, it first waits a little. */
  default boolean isIdleSoon() {
    return isIdle();
  }

  /** Waits for all queued work. Throws if any of it failed. */
  void synchronize();

  /**
   * Records what {@code work} queues on this stream, without running it. Meanwhile the stream
   * cannot wait, upload, download, use events or launch a graph.
   */
  Graph capture(Runnable work);

  boolean isCapturing();

  /** The graph that {@link #capture} is making on a GPU, or null. It is not ready to launch. */
  default @Nullable Graph recording() {
    return null;
  }

  /** While capturing: has the graph call {@code hook} with its stream before each launch. */
  void beforeEachReplay(Consumer<Stream> hook);

  /** Whether kernels that may fill the whole device, such as cuBLAS's, can be queued on it. */
  default boolean takesForeignKernels() {
    return false;
  }

  boolean isClosed();

  /** Waits for queued work first. */
  @Override
  void close();
}

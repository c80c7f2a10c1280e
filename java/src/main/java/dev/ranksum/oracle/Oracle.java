package dev.ranksum.oracle;

import dev.ranksum.device.Buffer;
import dev.ranksum.device.Device;
import dev.ranksum.device.Stream;
import dev.ranksum.job.Ranks;
import java.util.function.LongFunction;

/**
 * Makes one rank's inputs and judges its outputs, on the device and in stream order.
 *
 * <pre>{@code
 * CheckedCall call = buffers.call(new Workload(EXACT, FLOAT, SUM, count), OUT_OF_PLACE);
 * call.prepare(stream);
 * communicator.allReduce(call.input(), call.output(), count, FLOAT, SUM, stream);
 * call.judge(stream);
 * Verdict verdict = oracle.collect(stream);
 * }</pre>
 *
 * <p>Every rank prepares the same workloads in the same order, from one thread.
 */
public final class Oracle implements AutoCloseable {
  /** Not collective, but every rank passes the same seed. */
  public Oracle(Ranks ranks, Device device, long seed) {}

  /** Buffers for calls of up to {@code bytes}, in any placement. */
  public GuardedBuffers allocate(long bytes) {
    throw new UnsupportedOperationException();
  }

  /**
   * As {@link #allocate(long)}, from a given allocator, and half the size if only used in place.
   */
  public GuardedBuffers allocate(long bytes, boolean inPlaceOnly, LongFunction<Buffer> allocator) {
    throw new UnsupportedOperationException();
  }

  /** Collective. Waits for the stream, and gives the verdict on all calls since the last one. */
  public Verdict collect(Stream stream) {
    throw new UnsupportedOperationException();
  }

  /** Forgets the calls since the last verdict, as when a back end has refused one. Waits. */
  public void discard(Stream stream) {}

  /** Numbers calls from 1 again, with other data. Every call must be collected or discarded. */
  public void reseed(long seed) {}

  @Override
  public void close() {}
}

package dev.ranksum.collective;

import dev.ranksum.call.Call;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Device;
import dev.ranksum.device.Stream;
import dev.ranksum.job.Ranks;

/** What the communicators share. Unless overridden, an all-reduce is a call like any other. */
public abstract class AbstractCommunicator implements Communicator {
  protected final Ranks ranks;
  protected final Device device;
  private volatile boolean closed;

  protected AbstractCommunicator(Ranks ranks, Device device) {
    this.ranks = ranks;
    this.device = device;
  }

  @Override
  public final int rank() {
    return ranks.rank();
  }

  @Override
  public final int size() {
    return ranks.size();
  }

  @Override
  public void allReduce(
      long input, long output, long count, ElementType type, ReduceOp op, Stream stream) {
    enqueue(Call.allReduce(type, op, count), input, output, stream);
  }

  @Override
  public abstract void enqueue(Call call, long input, long output, Stream stream);

  @Override
  public Buffer allocate(long bytes) {
    return device.allocate(bytes);
  }

  protected final boolean isClosed() {
    return closed;
  }

  protected final void requireOpen() {
    if (closed) {
      throw new IllegalStateException("the communicator is closed");
    }
  }

  /** What the first {@link #close} does. */
  protected abstract void release();

  @Override
  public final void close() {
    if (!closed) {
      closed = true;
      release();
    }
  }
}

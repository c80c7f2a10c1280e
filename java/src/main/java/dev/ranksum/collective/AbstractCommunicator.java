package dev.ranksum.collective;

import dev.ranksum.call.Call;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.Stream;
import dev.ranksum.job.Ranks;

/** What the communicators have in common for which an all-reduce is a call like any other. */
public abstract class AbstractCommunicator implements Communicator {
  protected final Ranks ranks;
  private volatile boolean closed;

  protected AbstractCommunicator(Ranks ranks) {
    this.ranks = ranks;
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
  public final void allReduce(
      long input, long output, long count, ElementType type, ReduceOp op, Stream stream) {
    enqueue(Call.allReduce(type, op, count), input, output, stream);
  }

  @Override
  public abstract void enqueue(Call call, long input, long output, Stream stream);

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

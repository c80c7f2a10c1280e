package dev.ranksum.collective.nccl;

import dev.ranksum.collective.Communicator;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Device;
import dev.ranksum.device.Stream;
import dev.ranksum.device.support.ResourceOwner;
import dev.ranksum.job.Ranks;
import java.util.List;

/** A communicator of the library under test. */
final class NcclCommunicator implements Communicator {
  private final Ranks ranks;
  private final NcclHandle handle;
  private final Submitter submitter;
  private final Refusals refusals;
  private final RegisteredMemory memory;
  private boolean grouping;
  private boolean closed;

  NcclCommunicator(
      Ranks ranks, Device device, NcclHandle handle, Submitter submitter, Refusals refusals) {
    this.ranks = ranks;
    this.handle = handle;
    this.submitter = submitter;
    this.refusals = refusals;
    memory = new RegisteredMemory(handle, device);
  }

  @Override
  public int rank() {
    return ranks.rank();
  }

  @Override
  public int size() {
    return ranks.size();
  }

  @Override
  public void allReduce(
      long input, long output, long count, ElementType type, ReduceOp op, Stream stream) {
    requireOpen();
    if (count < 0) {
      throw RanksumException.badInput("cannot all-reduce " + count + " elements");
    }
    try {
      submitter.allReduce(input, output, count, type, op, stream);
    } catch (NcclHandle.Refused e) {
      throw refusals.agree(e.call, e.reason);
    }
  }

  @Override
  public void group(Runnable calls) {
    requireOpen();
    if (grouping) {
      calls.run();
      return;
    }
    grouping = true;
    try {
      submitter.group(calls);
    } catch (NcclHandle.Refused e) {
      throw refusals.agree(e.call, e.reason);
    } finally {
      grouping = false;
    }
  }

  @Override
  public Buffer allocate(long bytes) {
    requireOpen();
    return memory.allocate(bytes, true);
  }

  @Override
  public Buffer allocateLocal(long bytes) {
    requireOpen();
    return memory.allocate(bytes, false);
  }

  @Override
  public void checkHealth() {
    if (!closed) {
      handle.checkHealth();
    }
  }

  private void requireOpen() {
    if (closed) {
      throw new IllegalStateException("the communicator is closed");
    }
  }

  @Override
  public void close() {
    if (!closed) {
      closed = true;
      ResourceOwner.runAll(
          List.of(submitter::release, memory::close, handle::destroy, submitter::close));
    }
  }
}

package dev.ranksum.job;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import java.lang.foreign.MemorySegment;

/**
 * Moves native memory between ranks, on an MPI communicator or sockets of its own. One thread at a
 * time uses it. Transfers between two ranks arrive in order, and each is under 2 GiB.
 */
public interface Wire extends AutoCloseable {
  /** Starts a send. The memory must stay as it is until {@link #pendingPeer} returns -1. */
  void startSend(int rank, MemorySegment bytes);

  void startReceive(int rank, MemorySegment bytes);

  /** Makes progress, and gives a rank with which a transfer is unfinished, or -1 if none is. */
  int pendingPeer();

  /**
   * Collective. MPI's own all-reduce, in place and blocking, for the types and operations that MPI
   * has: not 16-bit floats, and not averages.
   */
  void allReduce(MemorySegment elements, ElementType type, ReduceOp op);

  /** Gives up any unfinished transfer. Does not wait for other ranks. */
  @Override
  void close();
}

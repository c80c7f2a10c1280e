package dev.ranksum.job.mpi;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import java.lang.foreign.MemorySegment;

/** An MPI communicator. Its members are processes, and all memory passed to it is native. */
public interface MpiComm {
  int rank();

  int size();

  Transfer send(MemorySegment bytes, int to, int tag);

  /** The message may be shorter than {@code bytes}. */
  Transfer receive(MemorySegment bytes, int from, int tag);

  /** Collective and in place, for int32, int64, float and double; not for averages. */
  void allReduce(MemorySegment elements, ElementType type, ReduceOp op);

  /** Collective. */
  MpiComm duplicate();

  /** Collective among {@code members} alone. */
  MpiComm subset(int[] members);

  /** Collective. The members that can share memory with this one. */
  MpiComm machine();

  void free();

  /** A send or a receive that has started. */
  interface Transfer {
    /** Makes progress on all transfers. Not to be called again once it is true. */
    boolean test();

    /** Gives the transfer up, without waiting. */
    void abandon();
  }
}

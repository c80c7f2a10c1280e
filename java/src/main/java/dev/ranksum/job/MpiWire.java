package dev.ranksum.job;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.job.mpi.MpiComm;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A wire on a communicator of its own or, where a process has several ranks, on tags of its own.
 */
final class MpiWire implements Wire {
  private static final int WIDENED_ELEMENTS = 1 << 20;

  private record Pending(MpiComm.Transfer transfer, int rank) {}

  private final MpiComm comm;
  private final boolean ownsComm;
  private final int[] processes;
  private final int[] sendTags;
  private final int[] receiveTags;
  private final ArrayDeque<Pending> pending = new ArrayDeque<>();
  private boolean closed;

  /** On a communicator whose members are the wire's. */
  MpiWire(MpiComm own) {
    comm = own;
    ownsComm = true;
    processes = IntStream.range(0, own.size()).toArray();
    sendTags = new int[processes.length];
    receiveTags = sendTags;
  }

  /** On a communicator of all processes, between these ranks of the job. */
  MpiWire(MpiComm shared, int channel, List<Integer> members, int own, int perProcess) {
    comm = shared;
    ownsComm = false;
    processes = members.stream().mapToInt(rank -> rank / perProcess).toArray();
    sendTags =
        members.stream().mapToInt(r -> MpiExchange.tag(channel, own, r, perProcess)).toArray();
    receiveTags =
        members.stream().mapToInt(r -> MpiExchange.tag(channel, r, own, perProcess)).toArray();
  }

  @Override
  public void startSend(int rank, MemorySegment bytes) {
    pending.add(new Pending(comm.send(bytes, processes[rank], sendTags[rank]), rank));
  }

  @Override
  public void startReceive(int rank, MemorySegment bytes) {
    pending.add(new Pending(comm.receive(bytes, processes[rank], receiveTags[rank]), rank));
  }

  @Override
  public int pendingPeer() {
    for (Pending oldest = pending.peek(); oldest != null; oldest = pending.peek()) {
      if (!oldest.transfer().test()) {
        return oldest.rank();
      }
      pending.remove();
    }
    return -1;
  }

  @Override
  public void allReduce(MemorySegment elements, ElementType type, ReduceOp op) {
    if (!ownsComm) {
      throw RanksumException.unsupported("MPI_Allreduce needs one rank in each process, not -g");
    }
    if (op == ReduceOp.AVG) {
      throw RanksumException.unsupported("MPI has no average");
    }
    if (elements.byteSize() == 0) {
      return;
    }
    // mpi.jar has no unsigned or 8-bit numbers.
    switch (type) {
      case INT32, INT64, FLOAT, DOUBLE -> comm.allReduce(elements, type, op);
      case UINT32 -> reduceUnsigned(elements, ElementType.INT32, op);
      case UINT64 -> reduceUnsigned(elements, ElementType.INT64, op);
      case INT8 -> reduceWidened(elements, -1, op);
      case UINT8 -> reduceWidened(elements, 0xff, op);
      case HALF, BFLOAT16, F8E4M3, F8E5M2 ->
          throw RanksumException.unsupported("MPI has no " + type.label());
    }
  }

  /** Sums and products have the same bits either way; flipping the top bit keeps the order. */
  private void reduceUnsigned(MemorySegment elements, ElementType signed, ReduceOp op) {
    boolean ordered = op == ReduceOp.MIN || op == ReduceOp.MAX;
    if (ordered) {
      flipTopBits(elements, signed.bytes());
    }
    comm.allReduce(elements, signed, op);
    if (ordered) {
      flipTopBits(elements, signed.bytes());
    }
  }

  private static void flipTopBits(MemorySegment elements, int width) {
    for (long at = width - 1L; at < elements.byteSize(); at += width) {
      elements.set(JAVA_BYTE, at, (byte) (elements.get(JAVA_BYTE, at) ^ 0x80));
    }
  }

  private void reduceWidened(MemorySegment elements, int mask, ReduceOp op) {
    try (Arena arena = Arena.ofConfined()) {
      long total = elements.byteSize();
      MemorySegment wide = arena.allocate(JAVA_INT, Math.min(total, WIDENED_ELEMENTS));
      for (long start = 0; start < total; start += WIDENED_ELEMENTS) {
        MemorySegment piece = elements.asSlice(start, Math.min(total - start, WIDENED_ELEMENTS));
        byte[] bytes = piece.toArray(JAVA_BYTE);
        int[] ints = new int[bytes.length];
        for (int i = 0; i < bytes.length; i++) {
          ints[i] = bytes[i] & mask;
        }
        MemorySegment widened = MemorySegment.ofArray(ints);
        MemorySegment carried = wide.asSlice(0, widened.byteSize()).copyFrom(widened);
        comm.allReduce(carried, ElementType.INT32, op);
        widened.copyFrom(carried);
        for (int i = 0; i < bytes.length; i++) {
          bytes[i] = (byte) ints[i];
        }
        piece.copyFrom(MemorySegment.ofArray(bytes));
      }
    }
  }

  @Override
  public void close() {
    pending.forEach(one -> one.transfer().abandon());
    pending.clear();
    if (ownsComm && !closed) {
      comm.free();
    }
    closed = true;
  }
}

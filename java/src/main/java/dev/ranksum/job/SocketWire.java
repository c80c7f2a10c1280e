package dev.ranksum.job;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.job.bootstrap.Connection;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** A wire of TCP connections, with no MPI. A receive must be as long as its send. */
final class SocketWire implements Wire {
  private record Transfer(int rank, boolean isSend, Connection connection, ByteBuffer rest) {
    /** Moves what the socket takes or has, and says whether that was all. */
    boolean advance() {
      try {
        int _ = isSend ? connection.bytes().write(rest) : connection.bytes().read(rest);
      } catch (IOException _) {
        // A broken link is waited for like a silent one, as only the watchdog can tell who failed.
      }
      return !rest.hasRemaining();
    }

    int stream() {
      return 2 * rank + (isSend ? 1 : 0);
    }
  }

  private final Map<Integer, Connection> connections;
  private final List<Transfer> pending = new ArrayList<>();
  private final BitSet blockedStreams = new BitSet();

  /** With a connection for each rank that it is used with. */
  SocketWire(Map<Integer, Connection> connections) {
    this.connections = connections;
  }

  @Override
  public void startSend(int rank, MemorySegment bytes) {
    // Ahead of the receives, which cannot end before the peers have sent.
    int sends = 0;
    while (sends < pending.size() && pending.get(sends).isSend()) {
      sends++;
    }
    pending.add(sends, transfer(rank, true, bytes));
  }

  @Override
  public void startReceive(int rank, MemorySegment bytes) {
    pending.add(transfer(rank, false, bytes));
  }

  private Transfer transfer(int rank, boolean isSend, MemorySegment bytes) {
    return new Transfer(
        rank, isSend, Objects.requireNonNull(connections.get(rank)), bytes.asByteBuffer());
  }

  @Override
  public int pendingPeer() {
    blockedStreams.clear();
    for (int i = 0; i < pending.size(); i++) {
      Transfer transfer = pending.get(i);
      if (!blockedStreams.get(transfer.stream()) && transfer.advance()) {
        pending.remove(i--);
      } else {
        blockedStreams.set(transfer.stream());
      }
    }
    return pending.isEmpty() ? -1 : pending.getLast().rank();
  }

  @Override
  public void allReduce(MemorySegment elements, ElementType type, ReduceOp op) {
    throw RanksumException.unsupported("a wire of sockets has no MPI_Allreduce");
  }

  @Override
  public void close() {
    connections.values().forEach(Connection::close);
  }
}

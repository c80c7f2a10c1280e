package dev.ranksum.collective.mpi;

import dev.ranksum.collective.CallOrder;
import dev.ranksum.collective.Communicator;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.data.Sizes;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Device;
import dev.ranksum.device.PinnedBuffer;
import dev.ranksum.device.Stream;
import dev.ranksum.job.Ranks;
import dev.ranksum.job.Watchdog;
import dev.ranksum.job.Wire;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;

/** Copies each piece to pinned memory, reduces it there in stream order, and copies it back. */
final class MpiCommunicator implements Communicator {
  private static final long PIECE_BYTES = 4 * Sizes.MIB;

  private final Ranks ranks;
  private final Device device;
  private final CallOrder order;
  private final long pieceBytes;
  private final Wire wire;
  private final PinnedBuffer staging;
  private final Watchdog.Registration description;
  private final AtomicLong started = new AtomicLong();
  private volatile boolean insideMpi;
  private volatile boolean closed;

  MpiCommunicator(Ranks ranks, Device device, CallOrder order, long scratchBytes) {
    this.ranks = ranks;
    this.device = device;
    this.order = order;
    pieceBytes =
        scratchBytes == 0 ? PIECE_BYTES : Math.clamp(scratchBytes / 16 * 8, 8, PIECE_BYTES);
    wire = ranks.openWire();
    // A wire that cannot reduce says so now, and not later from inside the stream.
    wire.allReduce(MemorySegment.NULL, ElementType.FLOAT, ReduceOp.SUM);
    // The second half holds a piece in the wider type, where MPI needs one.
    staging = device.allocatePinned(2 * pieceBytes);
    description = ranks.watchdog().describeWith(this::describe);
  }

  private Optional<String> describe() {
    return insideMpi
        ? Optional.of("inside MPI_Allreduce number " + started.get() + " of its communicator")
        : Optional.empty();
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
    order.enter(stream);
    long pieceCount = pieceBytes / Widening.carrier(type, op).bytes();
    for (long done = 0; done < count; done += pieceCount) {
      long elements = Math.min(pieceCount, count - done);
      long offset = done * type.bytes();
      stream.copy(staging.address(), input + offset, elements * type.bytes());
      stream.hostCall(() -> reduce(elements, type, op));
      stream.copy(output + offset, staging.address(), elements * type.bytes());
    }
  }

  private void reduce(long count, ElementType type, ReduceOp op) {
    requireOpen();
    MemorySegment piece = staging.segment().asSlice(0, count * type.bytes());
    ElementType carrier = Widening.carrier(type, op);
    MemorySegment carried = piece;
    if (carrier != type) {
      carried = staging.segment().asSlice(pieceBytes, count * carrier.bytes());
      Widening.widen(piece, type, carried);
    }
    started.incrementAndGet();
    insideMpi = true;
    wire.allReduce(carried, carrier, op == ReduceOp.AVG ? ReduceOp.SUM : op);
    insideMpi = false;
    ranks.watchdog().progress();
    if (op == ReduceOp.AVG) {
      Widening.divide(carried, carrier, size());
    }
    if (carrier != type) {
      Widening.narrow(carried, type, piece);
    }
  }

  private void requireOpen() {
    if (closed) {
      throw new IllegalStateException("the communicator is closed");
    }
  }

  @Override
  public Buffer allocate(long bytes) {
    return device.allocate(bytes);
  }

  @Override
  public List<Long> boundaries(ElementType type) {
    return List.of(pieceBytes / Widening.carrier(type, ReduceOp.SUM).bytes() * type.bytes());
  }

  @Override
  public void close() {
    if (!closed) {
      closed = true;
      description.close();
      wire.close();
      staging.close();
    }
  }
}

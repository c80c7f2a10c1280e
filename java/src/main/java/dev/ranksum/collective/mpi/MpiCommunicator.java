package dev.ranksum.collective.mpi;

import dev.ranksum.call.AllReduce;
import dev.ranksum.call.Call;
import dev.ranksum.call.Movement;
import dev.ranksum.call.Part;
import dev.ranksum.call.Reduce;
import dev.ranksum.call.ReduceScatter;
import dev.ranksum.collective.AbstractCommunicator;
import dev.ranksum.collective.CallOrder;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.data.Sizes;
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

/** Copies each piece to pinned memory, hands it to MPI in stream order, and copies it back. */
final class MpiCommunicator extends AbstractCommunicator {
  private static final long PIECE_BYTES = 4 * Sizes.MIB;

  private final CallOrder order;
  private final long pieceBytes;
  private final Wire wire;
  private final PinnedBuffer staging;
  private final StagedTransfers transfers;
  private final Watchdog.Registration description;
  private final AtomicLong started = new AtomicLong();
  private volatile boolean insideMpi;

  MpiCommunicator(Ranks ranks, Device device, CallOrder order, long scratchBytes) {
    super(ranks, device);

    this.order = order;
    pieceBytes =
        scratchBytes == 0 ? PIECE_BYTES : Math.clamp(scratchBytes / 16 * 8, 8, PIECE_BYTES);
    ranks.requireMpi("the mpi back end");
    wire = ranks.openWire();
    // A wire that cannot reduce says so now, and not later from inside the stream.
    wire.allReduce(MemorySegment.NULL, ElementType.FLOAT, ReduceOp.SUM);
    // The second half holds a piece in the wider type, where MPI needs one.
    staging = device.allocatePinned(2 * pieceBytes);
    transfers = new StagedTransfers(ranks, wire, staging, this::requireOpen);
    description = ranks.watchdog().describeWith(this::describe);
  }

  private Optional<String> describe() {
    return insideMpi
        ? Optional.of("inside MPI_Allreduce number " + started.get() + " of its communicator")
        : transfers.describe();
  }

  @Override
  public void enqueue(Call call, long input, long output, Stream stream) {
    requireOpen();
    call.requireRootWithin(size());
    switch (call.collective()) {
      case Movement movement -> {
        order.enter(stream);
        transfers.enqueue(movement, call, input, output, stream);
      }
      case AllReduce _, ReduceScatter _, Reduce _ -> {
        order.enter(stream);
        enqueueReduction(call, input, output, stream);
      }
      default -> throw RanksumException.unsupported("mpi has no " + call.collective().label());
    }
  }

  /** All-reduces the whole input, of which each rank keeps its parts. */
  private void enqueueReduction(Call call, long input, long output, Stream stream) {
    ElementType type = call.type();
    int width = type.bytes();
    long count = call.collective().inputCount(call, rank(), size());
    List<Part> parts = call.collective().parts(call, rank(), size());
    long pieceCount = pieceBytes / Widening.carrier(type, call.op()).bytes();
    for (long done = 0; done < count; done += pieceCount) {
      long elements = Math.min(pieceCount, count - done);
      stream.copy(staging.address(), input + done * width, elements * width);
      stream.hostCall(() -> reduce(elements, type, call.op()));
      for (Part part : parts) {
        long first = Math.max(done, part.from());
        long end = Math.min(done + elements, part.from() + part.length());
        if (first < end) {
          stream.copy(
              output + (part.at() + first - part.from()) * width,
              staging.address() + (first - done) * width,
              (end - first) * width);
        }
      }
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

  @Override
  public List<Long> boundaries(ElementType type) {
    return List.of(pieceBytes / Widening.carrier(type, ReduceOp.SUM).bytes() * type.bytes());
  }

  @Override
  protected void release() {
    description.close();
    wire.close();
    staging.close();
  }
}

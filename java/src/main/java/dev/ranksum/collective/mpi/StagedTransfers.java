package dev.ranksum.collective.mpi;

import dev.ranksum.call.Call;
import dev.ranksum.call.Movement;
import dev.ranksum.call.Part;
import dev.ranksum.data.Backoff;
import dev.ranksum.device.PinnedBuffer;
import dev.ranksum.device.Stream;
import dev.ranksum.job.Ranks;
import dev.ranksum.job.Wire;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Moves a collective's parts with MPI's sends and receives, through pinned memory.
 *
 * <p>All ranks take the pieces in one order: by the distance from sender to receiver, then by
 * offset. Each starts as many of its next pieces together as fit. The first unfinished piece has
 * then been started at both its ends, so no rank waits for ever.
 */
final class StagedTransfers {
  /** A range of a device buffer, on its way to or from a peer. */
  private record Staged(boolean isSend, int peer, long address, MemorySegment bytes) {}

  private final Ranks ranks;
  private final Wire wire;
  private final PinnedBuffer staging;
  private final Runnable requireOpen;
  private volatile int awaited = -1;

  StagedTransfers(Ranks ranks, Wire wire, PinnedBuffer staging, Runnable requireOpen) {
    this.ranks = ranks;
    this.wire = wire;
    this.staging = staging;
    this.requireOpen = requireOpen;
  }

  Optional<String> describe() {
    int peer = awaited;
    return peer < 0
        ? Optional.empty()
        : Optional.of("waiting in MPI for a transfer with rank " + peer + " of its communicator");
  }

  void enqueue(Movement movement, Call call, long input, long output, Stream stream) {
    int rank = ranks.rank();
    int size = ranks.size();
    int width = call.type().bytes();
    Part nothing = new Part(rank, 0, rank, 0, 0);
    Part own = movement.part(call, rank, rank, size).orElse(nothing);
    if (own.length() > 0 && !call.isInPlace(input, output, rank)) {
      stream.copy(output + own.at() * width, input + own.from() * width, own.length() * width);
    }
    long piece = staging.bytes() / 2;
    Batch batch = new Batch(stream);
    for (int distance = 1; distance < size; distance++) {
      Part out = movement.part(call, rank, (rank + distance) % size, size).orElse(nothing);
      Part in = movement.part(call, (rank - distance + size) % size, rank, size).orElse(nothing);
      for (long done = 0; done < Math.max(out.length(), in.length()) * width; done += piece) {
        long sent = Math.clamp(out.length() * width - done, 0, piece);
        long received = Math.clamp(in.length() * width - done, 0, piece);
        if (batch.used + sent + received > staging.bytes()) {
          batch.enqueue();
          batch = new Batch(stream);
        }
        batch.add(true, out.receiver(), input + out.from() * width + done, sent);
        batch.add(false, in.source(), output + in.at() * width + done, received);
      }
    }
    batch.enqueue();
  }

  /** Pieces that share the pinned memory. */
  private final class Batch {
    private final Stream stream;
    private final List<Staged> pieces = new ArrayList<>();
    private long used;

    Batch(Stream stream) {
      this.stream = stream;
    }

    void add(boolean isSend, int peer, long address, long bytes) {
      if (bytes > 0) {
        pieces.add(new Staged(isSend, peer, address, staging.segment().asSlice(used, bytes)));
        used += bytes;
      }
    }

    void enqueue() {
      if (pieces.isEmpty()) {
        return;
      }
      for (Staged piece : pieces) {
        if (piece.isSend) {
          stream.copy(deviceAddress(piece), piece.address, piece.bytes.byteSize());
        }
      }
      stream.hostCall(this::transfer);
      for (Staged piece : pieces) {
        if (!piece.isSend) {
          stream.copy(piece.address, deviceAddress(piece), piece.bytes.byteSize());
        }
      }
    }

    private long deviceAddress(Staged piece) {
      return staging.address() + piece.bytes.address() - staging.segment().address();
    }

    private void transfer() {
      requireOpen.run();
      for (Staged piece : pieces) {
        if (piece.isSend) {
          wire.startSend(piece.peer, piece.bytes);
        } else {
          wire.startReceive(piece.peer, piece.bytes);
        }
      }
      Backoff.TRANSFER.await(this::hasEnded);
      ranks.watchdog().progress();
    }

    private boolean hasEnded() {
      awaited = wire.pendingPeer();
      return awaited < 0;
    }
  }
}

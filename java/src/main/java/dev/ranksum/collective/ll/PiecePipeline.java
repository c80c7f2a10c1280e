package dev.ranksum.collective.ll;

import dev.ranksum.device.Stream;
import dev.ranksum.transport.ProxyRing;

/** Launches a ring kernel for each piece of a call, so that several are with the proxy at once. */
final class PiecePipeline {
  /** How many launches after sending a piece up its result is brought down; below the slots. */
  private static final int LAG = ProxyRing.SLOTS - 2;

  private final RingArguments ring;
  private final PacketGrid grid;
  private final KernelArguments.Message upward;
  private final KernelArguments.Message downward;

  PiecePipeline(RingArguments ring, PacketGrid grid) {
    this.ring = ring;
    this.grid = grid;
    upward = ring.arguments.message("up");
    downward = ring.arguments.message("down");
  }

  /** Every launch has a grid for {@code words}. */
  void launch(LlCall call, long pieceBytes, long words, Choice choice, Stream stream) {
    ring.setReduction(call);
    long pieces = Math.ceilDiv(call.bytes, pieceBytes);
    long lag = Math.min(LAG, pieces - 1);
    for (long up = 0; up < pieces + lag; up++) {
      setPiece(upward, call, up * pieceBytes, pieceBytes);
      setPiece(downward, call, (up - lag) * pieceBytes, pieceBytes);
      grid.launch(ring.kernel, ring.arguments, words, choice, stream);
    }
  }

  /** A piece is empty before the first piece and after the last. */
  private static void setPiece(
      KernelArguments.Message message, LlCall call, long offset, long pieceBytes) {
    long bytes = offset < 0 ? 0 : Math.clamp(call.bytes - offset, 0, pieceBytes);
    message.set(call.input + offset, call.output + offset, bytes);
  }
}

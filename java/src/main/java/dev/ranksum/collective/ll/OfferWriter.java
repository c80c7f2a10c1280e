package dev.ranksum.collective.ll;

import dev.ranksum.device.Stream;
import dev.ranksum.device.Struct;
import dev.ranksum.transport.BufferLoans;
import org.jspecify.annotations.Nullable;

/** Writes the {@code Offer} of cuda/ll/entry.cuh: which plain buffers a launch lends its peers. */
final class OfferWriter {
  /** Peers reach lent buffers with whole vectors, whatever their own alignment. */
  private static final int ALIGNMENT = 16;

  private final @Nullable BufferLoans loans;
  private final int ranks;
  private final Struct.Field[] rows;
  private final Struct.Field[] offsets;
  private final Struct.Field identity;

  OfferWriter(KernelArguments arguments, int ranks, @Nullable BufferLoans loans) {
    this.loans = loans;
    this.ranks = ranks;
    Struct offer = arguments.struct.part("offer");
    Struct input = offer.part("input");
    Struct output = offer.part("output");
    rows = new Struct.Field[] {input.field("row"), output.field("row")};
    offsets = new Struct.Field[] {input.field("offset"), output.field("offset")};
    identity = offer.field("identity");
  }

  /** For the launch that is next on the stream. */
  void write(LlCall call, LlAlgorithm algorithm, Stream stream) {
    if (loans == null || algorithm != LlAlgorithm.MAPPED) {
      identity.set(0);
      return;
    }
    identity.set(call.bytes << Byte.SIZE | call.route.code());
    Stream capturing = stream.isCapturing() ? stream : null;
    // Nothing tells us when a graph of the caller's own is replayed.
    boolean lends =
        capturing == null || !stream.takesForeignKernels() || stream.recording() != null;
    lends =
        lends
            && lend(loans, 0, call.inputOfPeers(), call.wholeBytes(ranks), capturing)
            && lend(loans, 1, call.outputOfPeers(), call.wholeBytes(ranks), capturing);
    if (!lends) {
      rows[0].set(0);
    }
    loans.prepare(stream);
  }

  private boolean lend(
      BufferLoans loans, int which, long address, long bytes, @Nullable Stream capturing) {
    BufferLoans.Loan loan = address % ALIGNMENT == 0 ? loans.lend(address, bytes) : null;
    if (loan != null) {
      rows[which].set(loan.row());
      offsets[which].set(loan.offsetOf(address));
      if (capturing != null) {
        loan.guardReplays(capturing);
      }
    }
    return loan != null;
  }

  /** What such a call would run now, as far as this rank's buffers decide it. */
  LlAlgorithm actual(LlCall call, LlAlgorithm chosen) {
    boolean lent = isUsable(call.inputOfPeers(), call) && isUsable(call.outputOfPeers(), call);
    return chosen == LlAlgorithm.MAPPED && !lent ? LlAlgorithm.STAGED : chosen;
  }

  private boolean isUsable(long address, LlCall call) {
    BufferLoans.Loan loan = loans == null ? null : loans.find(address, call.wholeBytes(ranks));
    return loan != null && loan.isUsable() && address % ALIGNMENT == 0;
  }
}

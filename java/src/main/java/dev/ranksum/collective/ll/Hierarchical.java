package dev.ranksum.collective.ll;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.Sizes;
import dev.ranksum.device.Kernel;
import dev.ranksum.device.Stream;
import dev.ranksum.transport.NodeProxy;
import dev.ranksum.transport.ProxyRing;
import java.util.ArrayList;
import java.util.List;

/** Launches the kernels of cuda/hierarchical.cu, and owns the proxy that serves them. */
final class Hierarchical implements Launcher, FusedGroup.Target, AutoCloseable {
  private static final Choice SHAPE = Choice.of(Algorithm.HIERARCHICAL);
  private static final long MOST_SLICE_BYTES = Long.getLong("ranksum.slice", 512) * Sizes.KIB;

  /** How many launches after sending a piece up its result is brought down; below the slots. */
  private static final int LAG = ProxyRing.SLOTS - 2;

  private static final long PARTIAL_BYTES = 7 * Long.BYTES;
  private static final long UP = PARTIAL_BYTES + Long.BYTES;
  private static final long DOWN = UP + KernelArguments.MESSAGE_BYTES;

  private final int localRanks;
  private final long pieceBytes;
  private final PacketGrid grid;
  private final ProxyRing ring;
  private final KernelArguments arguments;
  private final KernelArguments fusedArguments;
  private final Kernel kernel;
  private final Kernel fusedKernel;
  private final NodeProxy proxy;

  /** Collective. */
  Hierarchical(LlContext context) {
    localRanks = context.localRanks();
    long sliceBytes = Math.min(MOST_SLICE_BYTES, context.layout().sliceBytes());
    pieceBytes = sliceBytes * localRanks;
    grid = new PacketGrid(context);
    ring = new ProxyRing(context.device(), sliceBytes, context.grid().nodes().size());
    arguments = withRing(context, ring, 2 * KernelArguments.MESSAGE_BYTES);
    fusedArguments = withRing(context, ring, FusedGroup.STRUCT_BYTES);
    kernel = context.device().kernel("hierarchical", "pieces", arguments.bytes());
    fusedKernel = context.device().kernel("hierarchical", "fused_pieces", fusedArguments.bytes());
    proxy = new NodeProxy(context.ranks(), context.grid(), ring, context.monitor()::requestStop);
    context.sites().askProxy(proxy::awaitedRank);
  }

  private static KernelArguments withRing(LlContext context, ProxyRing ring, long restBytes) {
    KernelArguments arguments =
        new KernelArguments(context, context.packetRegion(), UP + restBytes);
    long[] fields = {
      ring.address(),
      ProxyRing.SLOTS,
      ring.slotBytes(),
      ring.resultOffset(),
      ring.partialOffset(),
      context.addressOf(LlContext.Counters.PIECES_UP),
      context.addressOf(LlContext.Counters.PIECES_DOWN)
    };
    for (int i = 0; i < fields.length; i++) {
      arguments.setLong((long) i * Long.BYTES, fields[i]);
    }
    return arguments;
  }

  @Override
  public void launch(Call call, Choice choice, Stream stream) {
    arguments.setReduction(call.type, call.op);
    arguments.setLong(PARTIAL_BYTES, partialBytes(call.type));
    long pieces = Math.ceilDiv(call.bytes, pieceBytes);
    long lag = Math.min(LAG, pieces - 1);
    for (long up = 0; up < pieces + lag; up++) {
      long bytes = Math.max(setPiece(UP, call, up), setPiece(DOWN, call, up - lag));
      grid.launchInTurn(
          kernel, arguments, Math.ceilDiv(bytes, localRanks * Long.BYTES), choice, stream);
    }
  }

  /** Returns the piece's length, which is 0 before the first piece and after the last. */
  private long setPiece(long field, Call call, long piece) {
    long offset = piece * pieceBytes;
    long bytes = piece < 0 ? 0 : Math.clamp(call.bytes - offset, 0, pieceBytes);
    arguments.setMessage(field, call.input + offset, call.output + offset, bytes);
    return bytes;
  }

  /** A node's sum of 16-bit floats travels in 32 bits, so that it is rounded only once. */
  private long partialBytes(ElementType type) {
    return type.bytes() == 2 && localRanks > 1 ? 2 * Long.BYTES : Long.BYTES;
  }

  @Override
  public long capacityBytes() {
    return pieceBytes;
  }

  @Override
  public void launch(FusedGroup group, Stream stream) {
    fusedArguments.setLong(PARTIAL_BYTES, partialBytes(group.first().type));
    group.writeTo(fusedArguments, UP);
    grid.launchInTurn(
        fusedKernel, fusedArguments, Math.ceilDiv(group.words(), localRanks), SHAPE, stream);
  }

  @Override
  public List<Long> boundaries(Choice choice) {
    List<Long> sizes =
        new ArrayList<>(grid.boundaries(choice, (long) localRanks * Long.BYTES, pieceBytes));
    long gathered = proxy.mostGatheredBytes() * localRanks;
    sizes.addAll(List.of(gathered / 2, gathered, ProxyRing.SLOTS * pieceBytes));
    return sizes;
  }

  void checkProxy() {
    proxy.check();
  }

  @Override
  public void close() {
    proxy.close();
    ring.close();
  }
}

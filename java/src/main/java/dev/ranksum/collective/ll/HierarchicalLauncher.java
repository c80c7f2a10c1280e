package dev.ranksum.collective.ll;

import dev.ranksum.data.Sizes;
import dev.ranksum.device.Stream;
import dev.ranksum.transport.NodeProxy;
import dev.ranksum.transport.ProxyRing;
import dev.ranksum.transport.WaitMonitor;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Launches the kernels of cuda/hierarchical.cu, and owns the proxy that serves them. */
final class HierarchicalLauncher implements Launcher, FusedGroup.Target, AutoCloseable {
  private static final Choice SHAPE = Choice.of(LlAlgorithm.HIERARCHICAL);
  private static final long MOST_SLICE_BYTES = Sizes.MIB;

  /** A shorter slice would only add one more transfer to wait for. */
  private static final long LEAST_SLICE_BYTES = 16 * Sizes.KIB;

  private final int localRank;
  private final int localRanks;
  private final long pieceBytes;
  private final long leastSliceWords;
  private final PacketGrid grid;
  private final ProxyRing ring;
  private final PiecePipeline pipeline;
  private final RingArguments fused;
  private final FusedGroup.Writer groupWriter;
  private final ManyNodeParts parts;
  private final NodeProxy proxy;
  private final Consumer<Stream> wakeProxy;
  private final WaitMonitor monitor;

  /** Collective. */
  HierarchicalLauncher(LlContext context) {

    int sockets = SocketSetting.agree(context.ranks());
    localRank = context.grid().localRank();
    localRanks = context.localRanks();
    long sliceBytes = Math.min(MOST_SLICE_BYTES, context.layout().sliceBytes());
    leastSliceWords = Math.min(LEAST_SLICE_BYTES, sliceBytes) / Long.BYTES;
    pieceBytes = sliceBytes * localRanks;
    monitor = context.monitor();
    grid = new PacketGrid(context);
    ring =
        new ProxyRing(
            context.module(), sliceBytes, context.grid().nodes().size(), context.flagBits());
    pipeline =
        new PiecePipeline(
            new RingArguments(context, ring, leastSliceWords, "pieces", "PiecesArgs"), grid);
    fused = new RingArguments(context, ring, leastSliceWords, "fused_pieces", "FusedPiecesArgs");
    groupWriter = new FusedGroup.Writer(fused.arguments);
    parts = new ManyNodeParts(context, ring, sliceBytes, this::expectPiece);
    proxy = new NodeProxy(context.ranks(), context.grid(), ring, sockets, monitor::requestStop);
    wakeProxy = _ -> proxy.wake();
    context.sites().askProxy(proxy::awaitedRank);
  }

  PartLauncher parts() {
    return parts;
  }

  private long sliceWords(long words) {
    return Math.max(Math.ceilDiv(words, localRanks), Math.min(words, leastSliceWords));
  }

  @Override
  public void launch(LlCall call, Choice choice, Stream stream) {
    long pieceWords = Math.ceilDiv(Math.min(call.bytes, pieceBytes), Long.BYTES);
    expect(pieceWords, stream);
    pipeline.launch(call, pieceBytes, sliceWords(pieceWords), choice, stream);
  }

  /** Wakes the proxy, if this rank has a slice of a piece of this length. */
  private void expect(long pieceWords, Stream stream) {
    if (localRank * sliceWords(pieceWords) < pieceWords) {
      expectPiece(stream);
    }
  }

  private void expectPiece(Stream stream) {
    if (stream.isCapturing()) {
      stream.beforeEachReplay(wakeProxy);
    } else {
      proxy.wake();
    }
  }

  @Override
  public long capacityBytes() {
    return pieceBytes;
  }

  @Override
  public void launch(FusedGroup group, Stream stream) {
    fused.setReduction(group.first());
    groupWriter.write(group);
    expect(group.words(), stream);
    grid.launch(fused.kernel, fused.arguments, sliceWords(group.words()), SHAPE, stream);
  }

  @Override
  public List<Long> boundaries(Choice choice) {
    List<Long> sizes =
        new ArrayList<>(grid.boundaries(choice, (long) localRanks * Long.BYTES, pieceBytes));
    long gathered = proxy.mostGatheredBytes() * localRanks;
    sizes.addAll(List.of(gathered / 2, gathered, ProxyRing.SLOTS * pieceBytes));
    sizes.add(ProxyRing.MOST_SHORT_WORDS * (long) Long.BYTES);
    sizes.addAll(List.of(leastSliceWords * Long.BYTES, leastSliceWords * Long.BYTES * localRanks));
    return sizes;
  }

  void checkProxy() {
    proxy.check();
  }

  @Override
  public void close() {
    proxy.close();
    parts.close();
    // After a failure MPI may still be filling a slot, as a started transfer cannot be cancelled.
    if (!monitor.hasFailed()) {
      ring.close();
    }
  }
}

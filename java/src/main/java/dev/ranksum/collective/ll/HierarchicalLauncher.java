package dev.ranksum.collective.ll;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.Sizes;
import dev.ranksum.device.Kernel;
import dev.ranksum.device.KernelModule;
import dev.ranksum.device.Stream;
import dev.ranksum.device.Struct;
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

  /** How many launches after sending a piece up its result is brought down; below the slots. */
  private static final int LAG = ProxyRing.SLOTS - 2;

  /** The fields of a kernel's {@code Ring} that change with the element type. */
  private record Partials(Struct.Field bytes, Struct.Field result) {}

  private final int nodes;
  private final long reducedResult;
  private final long swappedResult;
  private final int localRank;
  private final int localRanks;
  private final long pieceBytes;
  private final long leastSliceWords;
  private final PacketGrid grid;
  private final ProxyRing ring;
  private final KernelArguments arguments;
  private final KernelArguments fusedArguments;
  private final Partials partials;
  private final Partials fusedPartials;
  private final KernelArguments.Message upward;
  private final KernelArguments.Message downward;
  private final FusedGroup.Writer groupWriter;
  private final Kernel kernel;
  private final Kernel fusedKernel;
  private final NodeProxy proxy;
  private final Consumer<Stream> wakeProxy;
  private final WaitMonitor monitor;

  /** Collective. */
  HierarchicalLauncher(LlContext context) {
    nodes = context.grid().nodes().size();
    KernelModule module = context.module();
    reducedResult = module.constant("Result", "kReduced");
    swappedResult =
        module.constant("Result", context.grid().node() == 0 ? "kOfLaterNode" : "kOfEarlierNode");
    localRank = context.grid().localRank();
    localRanks = context.localRanks();
    long sliceBytes = Math.min(MOST_SLICE_BYTES, context.layout().sliceBytes());
    leastSliceWords = Math.min(LEAST_SLICE_BYTES, sliceBytes) / Long.BYTES;
    pieceBytes = sliceBytes * localRanks;
    monitor = context.monitor();
    grid = new PacketGrid(context);
    ring = new ProxyRing(module, sliceBytes, nodes);
    arguments = new KernelArguments(context, context.packetRegion(), "PiecesArgs");
    fusedArguments = new KernelArguments(context, context.packetRegion(), "FusedPiecesArgs");
    partials = writeRing(context, arguments);
    fusedPartials = writeRing(context, fusedArguments);
    upward = arguments.message("up");
    downward = arguments.message("down");
    groupWriter = new FusedGroup.Writer(fusedArguments);
    kernel = module.kernel("pieces", arguments.struct);
    fusedKernel = module.kernel("fused_pieces", fusedArguments.struct);
    proxy = new NodeProxy(context.ranks(), context.grid(), ring, monitor::requestStop);
    wakeProxy = _ -> proxy.wake();
    context.sites().askProxy(proxy::awaitedRank);
  }

  private Partials writeRing(LlContext context, KernelArguments target) {
    Struct struct = target.struct.part("ring");
    ring.describeIn(struct);
    struct
        .set("piecesUp", context.addressOf(LlContext.Counters.PIECES_UP))
        .set("piecesDown", context.addressOf(LlContext.Counters.PIECES_DOWN))
        .set("leastSliceWords", leastSliceWords);
    return new Partials(struct.field("partialBytes"), struct.field("result"));
  }

  private long sliceWords(long words) {
    return Math.max(Math.ceilDiv(words, localRanks), Math.min(words, leastSliceWords));
  }

  @Override
  public void launch(LlCall call, Choice choice, Stream stream) {
    arguments.setReduction(call);
    setPartials(partials, call.type);
    long pieces = Math.ceilDiv(call.bytes, pieceBytes);
    long lag = Math.min(LAG, pieces - 1);
    long pieceWords = Math.ceilDiv(Math.min(call.bytes, pieceBytes), Long.BYTES);
    long words = sliceWords(pieceWords);
    expect(pieceWords, stream);
    for (long up = 0; up < pieces + lag; up++) {
      setPiece(upward, call, up);
      setPiece(downward, call, up - lag);
      grid.launch(kernel, arguments, words, choice, stream);
    }
  }

  /** Wakes the proxy, if this rank has a slice of a piece of this length. */
  private void expect(long pieceWords, Stream stream) {
    if (localRank * sliceWords(pieceWords) >= pieceWords) {
      return;
    }
    if (stream.isCapturing()) {
      stream.beforeEachReplay(wakeProxy);
    } else {
      proxy.wake();
    }
  }

  /** A piece is empty before the first piece and after the last. */
  private void setPiece(KernelArguments.Message message, LlCall call, long piece) {
    long offset = piece * pieceBytes;
    long bytes = piece < 0 ? 0 : Math.clamp(call.bytes - offset, 0, pieceBytes);
    message.set(call.input + offset, call.output + offset, bytes);
  }

  private void setPartials(Partials target, ElementType type) {
    // A node's sum of narrow floats travels in its accumulator's type, so that it is rounded only
    // once.
    int bytes = Long.BYTES * (localRanks > 1 ? type.accumulator().bytes() / type.bytes() : 1);
    target.bytes().set(bytes);
    target.result().set(ProxyRing.isSwapped(nodes, bytes) ? swappedResult : reducedResult);
  }

  @Override
  public long capacityBytes() {
    return pieceBytes;
  }

  @Override
  public void launch(FusedGroup group, Stream stream) {
    setPartials(fusedPartials, group.first().type);
    groupWriter.write(group);
    expect(group.words(), stream);
    grid.launch(fusedKernel, fusedArguments, sliceWords(group.words()), SHAPE, stream);
  }

  @Override
  public List<Long> boundaries(Choice choice) {
    List<Long> sizes =
        new ArrayList<>(grid.boundaries(choice, (long) localRanks * Long.BYTES, pieceBytes));
    long gathered = proxy.mostGatheredBytes() * localRanks;
    sizes.addAll(List.of(gathered / 2, gathered, ProxyRing.SLOTS * pieceBytes));
    sizes.addAll(List.of(leastSliceWords * Long.BYTES, leastSliceWords * Long.BYTES * localRanks));
    return sizes;
  }

  void checkProxy() {
    proxy.check();
  }

  @Override
  public void close() {
    proxy.close();
    // After a failure MPI may still be filling a slot, as a started transfer cannot be cancelled.
    if (!monitor.hasFailed()) {
      ring.close();
    }
  }
}

package dev.ranksum.collective.ll;

import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Stream;
import dev.ranksum.device.Struct;
import dev.ranksum.device.support.Buffers;
import dev.ranksum.transport.ProxyRing;
import dev.ranksum.transport.Route;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.Consumer;

/** The collectives other than all-reduce on several nodes, by cuda/ll/part_pieces.cuh. */
final class ManyNodeParts implements PartLauncher, AutoCloseable {
  private static final Choice SHAPE = Choice.of(LlAlgorithm.HIERARCHICAL);

  private final PiecePipeline pipeline;
  private final Consumer<Stream> expectPiece;
  private final Struct.Field partBytes;
  private final Struct.Field route;
  private final Struct.Field rootNode;
  private final Struct.Field localRoot;
  private final Buffer rankAt;
  private final int[] positionOf;
  private final int nodes;
  private final int localRanks;
  private final long sliceWords;

  /**
   * A slot of the ring holds {@code sliceBytes} of results; {@code expectPiece} wakes the proxy.
   */
  ManyNodeParts(LlContext context, ProxyRing ring, long sliceBytes, Consumer<Stream> expectPiece) {
    this.expectPiece = expectPiece;
    nodes = context.grid().nodes().size();
    localRanks = context.localRanks();
    sliceWords = sliceBytes / Long.BYTES;
    int[] ranks =
        context.grid().nodes().stream().flatMap(List::stream).mapToInt(rank -> rank).toArray();
    positionOf = new int[ranks.length];
    for (int position = 0; position < ranks.length; position++) {
      positionOf[ranks[position]] = position;
    }
    rankAt = Buffers.holding(context.device(), MemorySegment.ofArray(ranks));
    RingArguments arguments = new RingArguments(context, ring, 0, "part_pieces", "PartPiecesArgs");
    pipeline = new PiecePipeline(arguments, new PacketGrid(context));
    Struct call = arguments.arguments.struct.part("call");
    call.set("rankAt", rankAt.address()).set("nodes", nodes).set("node", context.grid().node());
    partBytes = call.field("partBytes");
    route = call.field("route");
    rootNode = call.field("rootNode");
    localRoot = call.field("localRoot");
  }

  @Override
  public LlAlgorithm algorithm(LlCall call) {
    return LlAlgorithm.HIERARCHICAL;
  }

  @Override
  public void launch(LlCall call, Stream stream) {
    // How many words of a piece make a slot full, and how many the kernel then handles at once.
    long pieceWords =
        call.route.hasRoot()
            ? sliceWords * localRanks
            : sliceWords / nodes / (call.route == Route.ALL_TO_ALL ? localRanks : 1);
    if (pieceWords == 0) {
      throw RanksumException.unsupported("ll's scratch has no room for a word from every rank");
    }
    long used = Math.min(pieceWords, Math.ceilDiv(call.bytes, Long.BYTES));
    long words = call.route.hasRoot() ? Math.ceilDiv(used, localRanks) : used * nodes;
    partBytes.set(call.bytes);
    route.set(call.route.code());
    rootNode.set(positionOf[call.root] / localRanks);
    localRoot.set(positionOf[call.root] % localRanks);
    expectPiece.accept(stream);
    pipeline.launch(call, pieceWords * Long.BYTES, words, SHAPE, stream);
  }

  @Override
  public void close() {
    rankAt.close();
  }
}

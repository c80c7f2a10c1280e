package dev.ranksum.collective.ll;

import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.Kernel;
import dev.ranksum.device.KernelModule;
import dev.ranksum.device.Struct;
import dev.ranksum.transport.ProxyRing;

/** The arguments of a kernel of cuda/hierarchical.cu: they describe the proxy's ring. */
final class RingArguments {
  final KernelArguments arguments;
  final Kernel kernel;
  private final Struct.Field partialBytes;
  private final Struct.Field result;
  private final long reducedResult;
  private final long swappedResult;
  private final int nodes;
  private final int localRanks;

  RingArguments(
      LlContext context, ProxyRing ring, long leastSliceWords, String name, String structType) {
    arguments = new KernelArguments(context, context.packetRegion(), structType);
    KernelModule module = arguments.module;
    kernel = module.kernel(name, arguments.struct);
    Struct struct = arguments.struct.part("ring");
    ring.describeIn(struct);
    struct
        .set("piecesUp", context.addressOf(LlContext.Counters.PIECES_UP))
        .set("piecesDown", context.addressOf(LlContext.Counters.PIECES_DOWN))
        .set("leastSliceWords", leastSliceWords);
    partialBytes = struct.field("partialBytes");
    result = struct.field("result");
    reducedResult = module.constant("Result", "kReduced");
    swappedResult =
        module.constant("Result", context.grid().node() == 0 ? "kOfLaterNode" : "kOfEarlierNode");
    nodes = context.grid().nodes().size();
    localRanks = context.localRanks();
  }

  void setReduction(LlCall call) {
    arguments.setReduction(call);
    // A node's sum of narrow floats travels in its accumulator's type, to be rounded only once.
    // Its least or greatest is one of the inputs, and loses nothing in their type.
    boolean isSum =
        call.route.reduces()
            && localRanks > 1
            && call.op != ReduceOp.MIN
            && call.op != ReduceOp.MAX;
    int bytes = Long.BYTES * (isSum ? call.type.accumulator().bytes() / call.type.bytes() : 1);
    partialBytes.set(bytes);
    result.set(ProxyRing.isSwapped(nodes, bytes) ? swappedResult : reducedResult);
  }
}

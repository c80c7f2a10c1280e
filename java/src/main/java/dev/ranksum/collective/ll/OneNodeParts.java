package dev.ranksum.collective.ll;

import dev.ranksum.device.KernelModule;
import dev.ranksum.device.Stream;
import dev.ranksum.transport.Route;

/** The collectives other than all-reduce on one node, by the kernels of cuda/collectives.cu. */
final class OneNodeParts implements PartLauncher {
  private final AlgorithmChooser chooser;
  private final MappedBuffers mapped;
  private final int ranks;
  private final boolean onHost;
  private final PartPackets packets;
  private final PartStaging staging;
  private final PartZeroCopy zeroCopy;

  OneNodeParts(LlContext context, AlgorithmChooser chooser, MappedBuffers mapped) {
    this.chooser = chooser;
    this.mapped = mapped;
    ranks = context.localRanks();
    onHost = context.isOnHost();
    KernelModule module = KernelModule.withElements(context.device(), "collectives");
    module.requireCodes("Route", Route.class, Route::code);
    packets = new PartPackets(context, module);
    staging = new PartStaging(context, module);
    zeroCopy = new PartZeroCopy(context, module, mapped);
  }

  @Override
  public LlAlgorithm algorithm(LlCall call) {
    return algorithm(call, choice(call));
  }

  @Override
  public void launch(LlCall call, Stream stream) {
    Choice choice = choice(call);
    // A shape that was tuned for all-reduce on a GPU says little about these kernels.
    int mostBlocks = onHost ? choice.blocksWithin(Integer.MAX_VALUE) : Integer.MAX_VALUE;
    switch (algorithm(call, choice)) {
      case STAGED -> staging.launch(call, mostBlocks, stream);
      case ZERO_COPY -> zeroCopy.launch(call, mostBlocks, stream);
      default -> packets.launch(call, stream);
    }
  }

  /** That of an all-reduce of the whole size. Off the root, a buffer's address means nothing. */
  private Choice choice(LlCall call) {
    if (call.route.hasRoot()) {
      return chooser.choose(call.bytes, call.type, false);
    }
    boolean bothMapped =
        mapped.holding(call.input, call.bytes + (ranks - 1) * call.inputStride()) != null
            && mapped.holding(call.output, call.bytes + (ranks - 1) * call.outputStride()) != null;
    return chooser.choose(call.bytes * ranks, call.type, bothMapped);
  }

  /** Packets load a root as one-shot does, and other collectives as half of two-shot does. */
  private static LlAlgorithm algorithm(LlCall call, Choice choice) {
    LlAlgorithm ofAllReduce = choice.algorithm();
    if (call.route.hasRoot()) {
      return ofAllReduce == LlAlgorithm.ONE_SHOT ? ofAllReduce : LlAlgorithm.STAGED;
    }
    return ofAllReduce == LlAlgorithm.TWO_SHOT ? LlAlgorithm.ONE_SHOT : ofAllReduce;
  }
}

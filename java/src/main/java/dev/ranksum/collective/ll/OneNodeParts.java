package dev.ranksum.collective.ll;

import dev.ranksum.device.KernelModule;
import dev.ranksum.device.Stream;
import dev.ranksum.transport.BufferLoans;
import dev.ranksum.transport.Route;
import org.jspecify.annotations.Nullable;

/** The collectives other than all-reduce on one node, by the kernels of cuda/collectives.cu. */
final class OneNodeParts implements PartLauncher {
  private static final Choice PACKETS = Choice.of(LlAlgorithm.ONE_SHOT);
  private static final Choice STAGED = Choice.of(LlAlgorithm.STAGED);

  private final AlgorithmChooser chooser;
  private final MappedBuffers mapped;
  private final int ranks;
  private final boolean onHost;
  private final DenseParts dense;
  private final PartPackets packets;
  private final PartStaging staging;
  private final PartZeroCopy zeroCopy;

  OneNodeParts(
      LlContext context,
      AlgorithmChooser chooser,
      MappedBuffers mapped,
      @Nullable BufferLoans loans) {
    this.chooser = chooser;
    this.mapped = mapped;
    ranks = context.localRanks();
    onHost = context.isOnHost();
    KernelModule module = KernelModule.withElements(context.device(), "collectives");
    module.requireCodes("Route", Route.class, Route::code);
    dense = new DenseParts(context, module);
    packets = new PartPackets(context, module);
    staging = new PartStaging(context, module, loans);
    zeroCopy = new PartZeroCopy(context, module, mapped);
  }

  @Override
  public LlAlgorithm algorithm(LlCall call) {
    return staging.actual(call, choice(call));
  }

  @Override
  public void launch(LlCall call, Stream stream) {
    Choice choice = choice(call);
    switch (choice.algorithm()) {
      case STAGED, MAPPED -> staging.launch(call, choice, stream);
      case ZERO_COPY -> zeroCopy.launch(call, choice, stream);
      default -> {
        if (!dense.tryLaunch(call, stream)) {
          packets.launch(call, stream);
        }
      }
    }
  }

  /** Packets load a root as one-shot does, and other collectives as half of two-shot does. */
  private Choice choice(LlCall call) {
    Choice ofAllReduce = ofAllReduce(call);
    LlAlgorithm algorithm = ofAllReduce.algorithm();
    boolean rooted = call.route.hasRoot();
    if (rooted ? algorithm == LlAlgorithm.ONE_SHOT : algorithm.sendsPackets()) {
      return PACKETS;
    }
    // On a GPU, a shape that was tuned to stage an all-reduce says little about these kernels.
    if (algorithm == LlAlgorithm.STAGED && onHost) {
      return ofAllReduce;
    }
    return rooted || algorithm == LlAlgorithm.STAGED ? STAGED : ofAllReduce;
  }

  /** The choice for the whole size. Off the root, a buffer's address means nothing. */
  private Choice ofAllReduce(LlCall call) {
    if (call.route.hasRoot()) {
      return chooser.chooseFavouringOneShot(call.bytes, call.type);
    }
    boolean bothMapped =
        mapped.holding(call.input, call.bytes + (ranks - 1) * call.inputStride()) != null
            && mapped.holding(call.output, call.bytes + (ranks - 1) * call.outputStride()) != null;
    // Dense parts move half as many bytes as two-shot does, but the other ways need as many
    // barriers.
    Choice whole = chooser.choose(call.bytes * ranks, call.type, bothMapped);
    Choice half = chooser.choose(call.bytes * ranks / 2, call.type, bothMapped);
    return half.algorithm().sendsPackets() && !onHost && dense.takes(call) ? half : whole;
  }
}

package dev.ranksum.collective.ll;

import dev.ranksum.data.Sizes;
import dev.ranksum.device.KernelModule;
import dev.ranksum.device.Stream;

/**
 * Launches the zero-copy kernel of cuda/collectives.cu. A rank writes its parts into its peers'
 * outputs or, in a reduce-scatter, reads its part of their inputs.
 */
final class PartZeroCopy {
  /** A block is worth its barriers for this much. */
  private static final long BLOCK_BYTES = 32 * Sizes.KIB;

  private final KernelArguments arguments;
  private final MappedMessage message;
  private final PartKernels kernels;
  private final int rank;
  private final int ranks;
  private final int budget;

  PartZeroCopy(LlContext context, KernelModule module, MappedBuffers buffers) {
    rank = context.grid().localRank();
    ranks = context.localRanks();
    budget = context.layout().blocks();
    arguments = new KernelArguments(context, module, context.barrierRegion(), "MappedArgs");
    message = new MappedMessage(arguments, ranks, buffers);
    kernels = new PartKernels("zero_copy", arguments, 16);
  }

  void launch(LlCall call, int mostBlocks, Stream stream) {
    long whole = call.bytes * ranks;
    long shared;
    if (call.route.reduces()) {
      shared = message.pointAtPeers(message.inputs, call.input, whole, rank * call.bytes);
      message.outputs[rank].set(call.output);
    } else {
      shared = message.pointAtPeers(message.outputs, call.output, whole, rank * call.bytes);
      for (int peer = 0; peer < ranks; peer++) {
        message.inputs[peer].set(call.input + peer * call.inputStride());
      }
    }
    message.describe(shared, call.route.code(), call.bytes);
    arguments.setReduction(call);
    int blocks = (int) Math.min(Math.min(mostBlocks, budget), Math.ceilDiv(whole, BLOCK_BYTES));
    kernels
        .pick(call)
        .launchOverlapped(stream, blocks, Choice.MOST_THREADS, arguments.struct.memory());
  }
}

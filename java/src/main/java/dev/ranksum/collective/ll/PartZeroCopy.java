package dev.ranksum.collective.ll;

import dev.ranksum.device.KernelModule;
import dev.ranksum.device.Stream;
import dev.ranksum.device.Struct;

/**
 * Launches the zero-copy kernel of cuda/collectives.cu. A rank writes its parts into its peers'
 * outputs or, in a reduce-scatter, reads its part of their inputs.
 */
final class PartZeroCopy {

  private final KernelArguments arguments;
  private final MappedMessage message;
  private final Struct.Field route;
  private final PartKernels kernels;
  private final int rank;
  private final int ranks;
  private final int budget;

  PartZeroCopy(LlContext context, KernelModule module, MappedBuffers buffers) {
    rank = context.grid().localRank();
    ranks = context.localRanks();
    budget = context.layout().stagedBlocks();
    arguments = new KernelArguments(context, module, context.stagingRegion(), "PartMappedArgs");
    route = arguments.struct.field("route");
    message = new MappedMessage(arguments, ranks, buffers);
    kernels = new PartKernels("zero_copy", arguments, 16);
  }

  void launch(LlCall call, Choice choice, Stream stream) {
    long whole = call.bytes * ranks;
    long shared;
    if (call.route.reduces()) {
      shared = message.pointAtPeers(message.inputs, call.input, whole);
      message.outputs[rank].set(call.output);
    } else {
      shared = message.pointAtPeers(message.outputs, call.output, whole);
      message.inputs[rank].set(call.input);
    }
    message.describe(shared, call.route.code(), call.bytes);
    route.set(call.route.code());
    arguments.setReduction(call);
    int blocks =
        (int)
            Math.min(
                choice.blocksWithin(budget), Math.ceilDiv(whole, ZeroCopyLauncher.BLOCK_BYTES));
    kernels
        .pick(call)
        .launchOverlapped(
            stream, blocks, choice.threadsOr(Choice.MOST_THREADS), arguments.struct.memory());
  }
}

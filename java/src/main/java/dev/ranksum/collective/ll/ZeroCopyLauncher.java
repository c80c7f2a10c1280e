package dev.ranksum.collective.ll;

import dev.ranksum.data.Sizes;
import dev.ranksum.device.Stream;
import java.util.List;

/** Launches the zero-copy kernel, on buffers that were allocated through the communicator. */
final class ZeroCopyLauncher implements Launcher {

  /** A block is worth its barriers for this much. */
  static final long BLOCK_BYTES = 8 * Sizes.KIB;

  private final MappedMessage message;
  private final KernelArguments arguments;
  private final KernelVariants kernels;

  private final int mostBlocks;

  ZeroCopyLauncher(LlContext context, MappedBuffers buffers) {

    arguments = new KernelArguments(context, context.stagingRegion(), "MappedArgs");
    kernels = new KernelVariants("zero_copy", arguments, 16);
    message = new MappedMessage(arguments, context.localRanks(), buffers);
    mostBlocks = context.layout().stagedBlocks();
  }

  @Override
  public void launch(LlCall call, Choice choice, Stream stream) {
    message.describe(
        message.pointAtPeers(message.inputs, call.input, call.bytes),
        message.pointAtPeers(message.outputs, call.output, call.bytes),
        call.bytes);
    arguments.setReduction(call);
    int threads = choice.threadsOr(Choice.MOST_THREADS);
    long blocks = Math.min(choice.blocksWithin(mostBlocks), Math.ceilDiv(call.bytes, BLOCK_BYTES));
    kernels
        .pick(call.type, call.op, call.addressBits())
        .launchOverlapped(stream, (int) blocks, threads, arguments.struct.memory());
  }

  @Override
  public List<Long> boundaries(Choice choice) {
    return List.of(16L, BLOCK_BYTES, BLOCK_BYTES * choice.blocksWithin(mostBlocks));
  }
}

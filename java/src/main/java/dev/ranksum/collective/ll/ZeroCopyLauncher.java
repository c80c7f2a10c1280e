package dev.ranksum.collective.ll;

import dev.ranksum.device.Stream;
import java.util.List;

/** Launches the zero-copy kernel, on buffers that were allocated through the communicator. */
final class ZeroCopyLauncher implements Launcher {

  /** Eight vectors for each thread. */
  private static final long THREAD_BYTES = 8 * 16;

  private final MappedMessage message;
  private final KernelArguments arguments;
  private final KernelVariants kernels;

  private final int mostBlocks;

  ZeroCopyLauncher(LlContext context, MappedBuffers buffers) {

    arguments = new KernelArguments(context, context.barrierRegion(), "MappedArgs");
    kernels = new KernelVariants("zero_copy", arguments, 16);
    message = new MappedMessage(arguments, context.localRanks(), buffers);
    mostBlocks = context.layout().blocks();
  }

  @Override
  public void launch(LlCall call, Choice choice, Stream stream) {
    message.describe(
        message.pointAtPeers(message.inputs, call.input, call.bytes, 0),
        message.pointAtPeers(message.outputs, call.output, call.bytes, 0),
        call.bytes);
    arguments.setReduction(call);
    int threads = choice.threadsOr(Choice.MOST_THREADS);
    long blocks =
        Math.min(choice.blocksWithin(mostBlocks), Math.ceilDiv(call.bytes, threads * THREAD_BYTES));
    kernels
        .pick(call.type, call.op, call.addressBits())
        .launchOverlapped(stream, (int) blocks, threads, arguments.struct.memory());
  }

  @Override
  public List<Long> boundaries(Choice choice) {
    long block = choice.threadsOr(Choice.MOST_THREADS) * THREAD_BYTES;
    return List.of(16L, block, block * choice.blocksWithin(mostBlocks));
  }
}

package dev.ranksum.collective.ll;

import dev.ranksum.data.Sizes;
import dev.ranksum.device.Kernel;
import dev.ranksum.device.Stream;
import java.util.List;

/** Launches a packet kernel with a thread for each word, as far as the block budget goes. */
final class PacketGrid {
  private static final int LEAST_THREADS = 128;
  private static final int WARP = 32;

  /** A {@code host} block is one thread, which is worth starting only for this many words. */
  private static final int HOST_WORDS_PER_BLOCK = 1024;

  private final int mostBlocks;
  private final int leastThreads;
  private final BlockBudget budget;

  PacketGrid(LlContext context) {
    mostBlocks = context.layout().blocks();
    leastThreads = context.isOnHost() ? HOST_WORDS_PER_BLOCK : LEAST_THREADS;
    budget = context.budget();
  }

  void launch(Kernel kernel, KernelArguments arguments, long words, Choice choice, Stream stream) {
    launch(kernel, arguments, words, choice, stream, false);
  }

  /** {@code leadsLargeKernel} is as in {@link LlCall}. */
  void launch(
      Kernel kernel,
      KernelArguments arguments,
      long words,
      Choice choice,
      Stream stream,
      boolean leadsLargeKernel) {
    int threads = threads(words, choice);
    int blocks = blocks(words, threads, choice.blocksWithin(mostBlocks));
    launch(kernel, arguments, blocks, threads, stream, leadsLargeKernel);
  }

  /** Takes more threads only a warp at a time, so that a long message has every block. */
  void launchSpread(
      Kernel kernel, KernelArguments arguments, long words, int mostThreads, Stream stream) {
    long each = Math.min(words, Math.max(leastThreads, Math.ceilDiv(words, mostBlocks)));
    int threads = (int) Math.min(mostThreads, Sizes.roundUp(each, WARP));
    launch(kernel, arguments, blocks(words, threads, mostBlocks), threads, stream, false);
  }

  private void launch(
      Kernel kernel,
      KernelArguments arguments,
      int blocks,
      int threads,
      Stream stream,
      boolean leadsLargeKernel) {
    arguments.setAdmitEarly(!leadsLargeKernel && budget.admitsEarly(blocks, stream));
    kernel.launchOverlapped(stream, blocks, threads, arguments.struct.memory());
  }

  /** The sizes that fill a thread, a sector, a run of packets, a block, the grid and a piece. */
  List<Long> boundaries(Choice choice, long threadBytes, long pieceBytes) {
    return List.of(
        threadBytes,
        4 * threadBytes,
        32 * threadBytes,
        choice.threadsOr(leastThreads) * threadBytes,
        threadBytes * choice.blocksWithin(mostBlocks) * Choice.MOST_THREADS,
        pieceBytes);
  }

  private int threads(long words, Choice choice) {
    int threads = choice.threadsOr(leastThreads);
    while (threads < Choice.MOST_THREADS
        && words > (long) threads * choice.blocksWithin(mostBlocks)) {
      threads *= 2;
    }
    // Idle warps would only slow the launch and the block sync.
    return (int) Math.min(threads, Sizes.roundUp(words, WARP));
  }

  private static int blocks(long words, int threads, int most) {
    return (int) Math.min(most, Math.ceilDiv(words, threads));
  }
}

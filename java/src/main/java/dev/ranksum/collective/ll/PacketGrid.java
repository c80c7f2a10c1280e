package dev.ranksum.collective.ll;

import dev.ranksum.device.Kernel;
import dev.ranksum.device.Stream;
import java.util.List;

/** Launches a packet kernel with a thread for each word, as far as the block budget goes. */
final class PacketGrid {
  private static final int LEAST_THREADS = 128;

  /** A {@code host} block is one thread, which is worth starting only for this many words. */
  private static final int HOST_WORDS_PER_BLOCK = 1024;

  private static final int EARLY = Integer.getInteger("ranksum.early", 1);
  private static final boolean OVERLAP = !Boolean.getBoolean("ranksum.nooverlap");

  private final int mostBlocks;
  private final int leastThreads;
  private final boolean sharesGpu;

  PacketGrid(LlContext context) {
    mostBlocks = context.layout().blocks();
    leastThreads = context.isOnHost() ? HOST_WORDS_PER_BLOCK : LEAST_THREADS;
    sharesGpu = context.sharesGpu();
  }

  void launch(Kernel kernel, KernelArguments arguments, long words, Choice choice, Stream stream) {
    int threads = threads(words, choice);
    int blocks = blocks(words, threads, choice);
    arguments.setAdmitEarly(
        !sharesGpu || (EARLY == 2 && (long) blocks * threads * 2 <= mostBlocks * 1024L));
    if (OVERLAP) {
      kernel.launchOverlapped(stream, blocks, threads, arguments.struct());
    } else {
      kernel.launch(stream, blocks, threads, arguments.struct());
    }
  }

  /** For a kernel that must not start before the one ahead of it has ended. */
  void launchInTurn(
      Kernel kernel, KernelArguments arguments, long words, Choice choice, Stream stream) {
    int threads = threads(words, choice);
    kernel.launch(stream, blocks(words, threads, choice), threads, arguments.struct());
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
    return threads;
  }

  private int blocks(long words, int threads, Choice choice) {
    return (int) Math.min(choice.blocksWithin(mostBlocks), Math.ceilDiv(words, threads));
  }
}

package dev.ranksum.collective.ll;

import dev.ranksum.data.ElementType;
import java.util.List;
import java.util.stream.LongStream;

/**
 * The shape of a launch in dense packets, which holds its whole message in registers. Every rank
 * works out the same.
 */
final class DenseGrid {
  static final int LANE_BYTES = 12;
  private static final int MOST_RANKS = 8;
  private static final int SWAP_DEPTH = 4;

  /** The kernels of cuda/ll/dense_shots.cuh and dense_parts.cuh, with their usual least threads. */
  enum Work {
    ONE_SHOT(256),
    TWO_SHOT(128),
    REDUCE_SCATTER(128),
    SWAP(256);

    private final int threads;

    Work(int threads) {
      this.threads = threads;
    }

    static Work of(LlAlgorithm algorithm) {
      return algorithm == LlAlgorithm.ONE_SHOT ? ONE_SHOT : TWO_SHOT;
    }
  }

  private final Work work;
  private final int ranks;
  private final int mostBlocks;
  private final int spareBlocks;
  private final int warp;
  private final int leastDepth;
  private final int mostDepth;

  /** Beyond this factor, a block has so many packets to poll that starting early does not pay. */
  private final int mostGrowth;

  /** The warps that share a run. On a GPU they are in one block. */
  private final int crew;

  private final int mostCrewsInBlock;
  private final long runsInScratch;
  private final boolean onHost;

  // The last shape that fitted.
  int depth;
  int threads;
  int blocks;

  /**
   * {@code atomics} is whether the node's links keep 16 bytes whole, and {@code spareBlocks} is
   * {@link BlockBudget}'s.
   */
  DenseGrid(ScratchLayout layout, Work work, boolean onHost, boolean atomics, int spareBlocks) {
    this.spareBlocks = spareBlocks;
    this.work = work;
    this.onHost = onHost;
    ranks = layout.ranks();
    mostBlocks = layout.blocks();
    warp = onHost ? 1 : 32;
    crew = work == Work.SWAP ? ranks : 1;
    mostCrewsInBlock = onHost ? 1 : Choice.MOST_THREADS / warp / crew;
    leastDepth = work == Work.TWO_SHOT ? ranks : 1;
    mostDepth =
        switch (work) {
          case ONE_SHOT -> ranks <= MOST_RANKS / 2 ? 2 : 1;
          case SWAP -> SWAP_DEPTH;
          default -> leastDepth;
        };
    mostGrowth =
        switch (work) {
          case ONE_SHOT -> ranks <= MOST_RANKS / 2 ? 4 : 2;
          case TWO_SHOT -> 2;
          default -> 1;
        };
    long rounds = layout.denseHalfBytes() / ((long) ranks * warp * ScratchLayout.PACKET_BYTES);
    long runs = work == Work.TWO_SHOT ? rounds / 2 * ranks : rounds;
    runsInScratch = atomics && ranks >= 2 && ranks <= MOST_RANKS ? runs : 0;
  }

  int runBytes() {
    return LANE_BYTES * warp;
  }

  /** The longest message, or part; 0 where there are no dense packets. */
  long mostBytes(ElementType type, Choice choice) {
    boolean narrow = work == Work.SWAP || type.bytes() <= Integer.BYTES;
    return narrow ? Math.min(runsInScratch, mostCrews(choice) * mostDepth) * runBytes() : 0;
  }

  /** Sets the shape, unless such a message must go in plain packets. */
  boolean fit(long bytes, ElementType type, Choice choice) {
    long runs = Math.ceilDiv(bytes, runBytes());
    if (runs < leastDepth || bytes > mostBytes(type, choice)) {
      return false;
    }
    depth = runs <= mostCrews(choice) * leastDepth ? leastDepth : mostDepth;
    long crews = Math.ceilDiv(runs, depth);
    if (onHost) {
      blocks = (int) crews * crew;
      threads = 1;
      return true;
    }
    long least = Math.min(mostCrewsInBlock, choice.threadsOr(usualThreads(crews)) / warp / crew);
    blocks =
        (int)
            Math.ceilDiv(
                crews, Math.max(least, Math.ceilDiv(crews, choice.blocksWithin(mostBlocks))));
    threads = (int) Math.ceilDiv(crews, blocks) * crew * warp;
    return true;
  }

  /**
   * An all-reduce takes larger blocks where that leaves it so few that it can admit the next kernel
   * at once, and where one shot of 2 ranks then needs only two.
   */
  private int usualThreads(long warps) {
    long usualBlocks = Math.ceilDiv(warps, work.threads / warp);
    if (work == Work.ONE_SHOT && ranks == 2 && Math.ceilDiv(usualBlocks, 2) == 2) {
      return 2 * work.threads;
    }
    for (int growth = 1; growth <= mostGrowth; growth *= 2) {
      if (usualBlocks <= (long) growth * spareBlocks) {
        return growth * work.threads;
      }
    }
    return work.threads;
  }

  /** The sizes at which the shape changes. */
  List<Long> boundaries(Choice choice) {
    long most = mostBytes(ElementType.FLOAT, choice);
    long run = runBytes();
    return LongStream.of(run, (leastDepth - 1) * run, mostCrews(choice) * leastDepth * run, most)
        .filter(size -> size <= most)
        .boxed()
        .toList();
  }

  private long mostCrews(Choice choice) {
    return (long) choice.blocksWithin(mostBlocks) * mostCrewsInBlock / (onHost ? crew : 1);
  }
}

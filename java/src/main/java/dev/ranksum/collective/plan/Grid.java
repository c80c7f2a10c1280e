package dev.ranksum.collective.plan;

import dev.ranksum.collective.ll.BlockBudget;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Sizes;

/**
 * Fits a plan's blocks into a rank's share of the GPU, where all must be resident together. With
 * room to spare, copies of the plan share out the message. With too little, several blocks of the
 * plan become teams within one block of the kernel.
 *
 * @param teams the plan's blocks in one block of the kernel
 */
record Grid(BlockBudget budget, int teams, int mostBlocksPerCopy, int mostCopies) {
  private static final int MOST_THREADS = 1024;
  private static final int LEAST_THREADS = 128;
  private static final int WARP = 32;

  /** A block has 16 hardware barriers, and one is for the whole block. */
  private static final int MOST_TEAMS = 15;

  /** A further copy of the plan is started for every so many bytes of its widest step. */
  private static final int COPY_BYTES = 4096;

  /** {@code planBlocks} is the most of any rank. A plan with port channels runs as one copy. */
  static Grid fit(BlockBudget budget, boolean onHost, int planBlocks, boolean oneCopy) {
    int teams = onHost ? 1 : Math.ceilDiv(planBlocks, budget.blocks());
    if (teams > MOST_TEAMS) {
      throw RanksumException.unfit(
          "the plan's %d blocks cannot all be resident together: a rank's share of the GPU holds %d"
              .formatted(planBlocks, MOST_TEAMS * budget.blocks()),
          "Use fewer instances or blocks, or fewer ranks on each GPU");
    }
    int room = onHost ? budget.blocks() + 1 : budget.blocks();
    return new Grid(
        budget,
        teams,
        Math.ceilDiv(planBlocks, teams),
        oneCopy ? 1 : Math.max(1, room / planBlocks));
  }

  int copies(long widestStepBytes) {
    return Math.clamp(Math.ceilDiv(widestStepBytes, COPY_BYTES), 1, mostCopies);
  }

  /** The size of the widest step at which a second copy starts. */
  static long secondCopyBytes() {
    return COPY_BYTES;
  }

  int blocksPerCopy(int planBlocks) {
    return Math.ceilDiv(planBlocks, teams);
  }

  /** A thread for each packet of a copy's widest step, as far as a block goes. */
  int threads(long widestStepBytes) {
    long wanted = Sizes.roundUp(Math.max(LEAST_THREADS, widestStepBytes / Long.BYTES), WARP);
    return teams * (int) Math.min(wanted, MOST_THREADS / teams / WARP * WARP);
  }

  /**
   * When the next kernel may take its place on the GPU. On a shared one it could crowd out a peer's
   * blocks, unless all ranks' blocks of this launch fit into one rank's share.
   */
  int admission(int ranks, int copies, int threads) {
    if (!budget.sharesGpu()) {
      return Arguments.ADMIT_AT_START;
    }
    boolean small =
        ranks * copies * mostBlocksPerCopy <= budget.blocks() * Math.min(4, MOST_THREADS / threads);
    return small ? Arguments.ADMIT_WHEN_PEERS_RUN : Arguments.ADMIT_AT_END;
  }
}

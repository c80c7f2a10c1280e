package dev.ranksum.collective.plan;

import dev.ranksum.collective.ll.BlockBudget;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Sizes;
import dev.ranksum.device.Stream;
import dev.ranksum.plan.Plan;
import dev.ranksum.plan.PlanCollective;
import dev.ranksum.plan.Step;

/**
 * Fits a plan into a rank's share of the GPU, where all blocks must be resident together. The
 * plan's blocks become teams within a block of the kernel, and copies of the whole plan share out
 * the message to fill the other multiprocessors.
 *
 * @param teams the plan's blocks in one block of the kernel
 * @param widestStep the most chunks that a block handles in one step
 * @param widestSum the same, of the steps that add
 * @param leastChunkBytes a copy takes this much of each chunk before another is started
 */
record PlanGrid(
    BlockBudget budget,
    int teams,
    int mostTeamThreads,
    int mostCopies,
    boolean copyIsOneBlock,
    int widestStep,
    int widestSum,
    long leastChunkBytes) {
  /** When the next kernel may take its place on the GPU. */
  enum Admission {
    ADMIT_AT_END,
    ADMIT_AT_START,
    ADMIT_WHEN_PEERS_RUN
  }

  private static final int MOST_THREADS = 1024;
  private static final int LEAST_THREADS = 128;
  private static final int WARP = 32;
  private static final int LINE = 128;

  /** A block has this many hardware barriers. */
  private static final int MOST_TEAMS = 16;

  /** The words that a thread copies at once. */
  private static final int BATCH = 4;

  /** A {@code host} block is one thread, which is worth starting only for this many words. */
  private static final int HOST_WORDS = 512;

  /**
   * {@code entries} is the length of the longest block. A plan with ports runs as one copy, as does
   * one whose buffers have parts, across which an operand may reach.
   */
  static PlanGrid fit(
      Plan plan, BlockBudget budget, boolean onHost, int entries, boolean hasPorts) {
    if (entries > KernelEntry.MOST) {
      throw RanksumException.unfit(
          "a block of the plan has %d steps and operands, and the interpreter holds %d"
              .formatted(entries, KernelEntry.MOST),
          "Spread its steps over more blocks");
    }
    int planBlocks =
        plan.ranks().stream().mapToInt(rank -> rank.blocks().size()).reduce(1, Math::max)
            + (hasPorts ? 1 : 0);
    boolean oneCopy = hasPorts || plan.settings().collective() != PlanCollective.ALL_REDUCE;
    int mostTeams = onHost ? 1 : Math.min(MOST_TEAMS, KernelEntry.MOST / entries);
    int fewestBlocks = Math.ceilDiv(planBlocks, mostTeams);
    if (!onHost && fewestBlocks > budget.blocks()) {
      throw RanksumException.unfit(
          "the plan's %d blocks cannot all be resident together: a rank's share of the GPU holds %d"
              .formatted(planBlocks, mostTeams * budget.blocks()),
          "Use fewer instances or blocks, or fewer ranks on each GPU");
    }
    int teams = Math.ceilDiv(planBlocks, oneCopy && !onHost ? budget.blocks() : fewestBlocks);
    int room = onHost ? budget.blocks() + 1 : budget.blocks();
    int widestStep = widest(plan, 1);
    long leastWords = onHost ? HOST_WORDS : Math.max(WARP, LEAST_THREADS / teams);
    return new PlanGrid(
        budget,
        teams,
        onHost ? 1 : MOST_THREADS / teams / WARP * WARP,
        oneCopy ? 1 : Math.max(1, room / fewestBlocks),
        teams == planBlocks,
        widestStep,
        widest(plan, 2),
        Sizes.roundUp(Math.ceilDiv(leastWords * Long.BYTES, widestStep), PlanMemoryLayout.UNIT));
  }

  private static int widest(Plan plan, int leastSources) {
    int chunks = 1;
    for (Step step : plan.steps()) {
      if (step instanceof Step.Data data && data.sources().size() >= leastSources) {
        chunks = Math.max(chunks, Math.ceilDiv(data.size(), data.slice().parts()));
      }
    }
    return chunks;
  }

  /**
   * On a shared GPU the next kernel could crowd out a peer's block, and a packet proves only that
   * the block which sent it is running.
   */
  Admission admission(int blocks, Stream stream) {
    if (budget.admitsEarly(blocks, stream)) {
      return Admission.ADMIT_AT_START;
    }
    return copyIsOneBlock ? Admission.ADMIT_WHEN_PEERS_RUN : Admission.ADMIT_AT_END;
  }

  /** How much of a chunk one copy takes. Copies that share a cache line slow each other. */
  long chunkBytes(long wholeChunk) {
    long share =
        Math.max(Math.ceilDiv(wholeChunk, mostCopies), Math.min(wholeChunk, leastChunkBytes));
    // Half a line of data is a whole line of packets.
    return Sizes.roundUp(
        share,
        wholeChunk > 4 * LINE ? LINE : share < wholeChunk ? LINE / 2 : PlanMemoryLayout.UNIT);
  }

  int blocksPerCopy(int planBlocks) {
    return Math.ceilDiv(planBlocks, teams);
  }

  /** Every warp interprets every step, so a team has no more than finish a step in one round. */
  int teamThreads(long chunkBytes) {
    long words = chunkBytes / Long.BYTES;
    long wanted = Math.max(widestSum * words, Math.ceilDiv(widestStep * words, BATCH));
    return (int) Math.min(Sizes.roundUp(wanted, WARP), mostTeamThreads);
  }
}

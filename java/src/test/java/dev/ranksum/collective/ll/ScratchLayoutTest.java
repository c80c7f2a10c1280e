package dev.ranksum.collective.ll;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ranksum.collective.ll.BlockBudget.Gpu;
import java.util.Collections;
import java.util.List;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;

class ScratchLayoutTest {
  @Property
  void everyAlgorithmHasRoomInsideTheBudget(
      @ForAll @LongRange(min = ScratchLayout.LEAST_BYTES, max = ScratchLayout.MOST_BYTES)
          long bytes,
      @ForAll @IntRange(min = 1, max = 16) int ranks,
      @ForAll @IntRange(min = 1, max = 128) int blocks,
      @ForAll @IntRange(min = 1, max = 4) int teams) {
    ScratchLayout layout = new ScratchLayout(bytes, ranks, blocks, teams);
    assertThat(layout.totalBytes()).isLessThanOrEqualTo(bytes);
    assertThat(layout.stagedBlocks()).isBetween(1, blocks);
    assertThat(layout.mostChunkBytes()).isPositive();
    assertThat(layout.teamBytes() % 128).isZero();
    assertThat(layout.stagingOffset() % 128).isZero();
    // A packet is twice its payload, and comes in runs of 256 bytes of payload.
    assertThat(layout.oneShotBytes() * 2 * ranks).isBetween(1L, layout.halfBytes());
    assertThat(layout.sliceBytes() * 2 * ranks).isBetween(1L, layout.halfBytes() / 2);
    assertThat(layout.sliceBytes() % 256).isZero();
  }

  @Property
  void theBlocksOfAllRanksOnAGpuAreResidentTogether(
      @ForAll @IntRange(min = 1, max = 16) int sharers,
      @ForAll @IntRange(min = 1, max = 16) int mostMembers,
      @ForAll @IntRange(min = 16, max = 400) int multiprocessors) {
    // The other sharers may be in communicators of their own.
    int members = Math.min(sharers, mostMembers);
    BlockBudget budget =
        BlockBudget.of(Collections.nCopies(members, new Gpu(multiprocessors, sharers, "a")));
    assertThat(budget.blocks() * sharers).isBetween(sharers, multiprocessors);
    assertThat(sharers * budget.spareBlocks() + (sharers - 1) * budget.blocks())
        .as("multiprocessors held by small launches, and by the next ones of all but a late rank")
        .isLessThanOrEqualTo(multiprocessors);
    assertThat(budget.sharesGpu()).isEqualTo(members > 1);
  }

  @Example
  void theSmallestGpuSetsTheBudgetOfAll() {
    assertThat(BlockBudget.of(List.of(new Gpu(132, 1, "a"), new Gpu(108, 1, "b"))))
        .isEqualTo(new BlockBudget(54, 27, false));
    assertThatThrownBy(() -> BlockBudget.of(Collections.nCopies(16, new Gpu(14, 16, "a"))))
        .hasMessageContaining("16 ranks share a GPU with 14 multiprocessors");
  }
}

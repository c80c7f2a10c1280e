package dev.ranksum.collective.ll;

import static dev.ranksum.data.ElementType.DOUBLE;
import static dev.ranksum.data.ElementType.FLOAT;
import static dev.ranksum.data.Sizes.KIB;
import static dev.ranksum.data.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.collective.ll.DenseGrid.Work;
import dev.ranksum.data.ElementType;
import java.util.List;
import java.util.stream.IntStream;
import net.jqwik.api.Assume;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.DoubleRange;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;

class DenseGridTest {
  private static final Choice USUAL = Choice.of(LlAlgorithm.ONE_SHOT);

  @Property
  void aShapeCoversTheMessageInsideTheBlockBudgetAndTheScratch(
      @ForAll @LongRange(min = ScratchLayout.LEAST_BYTES, max = 64 * MIB) long scratch,
      @ForAll @IntRange(min = 2, max = 8) int ranks,
      @ForAll @IntRange(min = 1, max = 66) int blocks,
      @ForAll Work work,
      @ForAll @DoubleRange(min = 0, max = 1) double share) {
    ScratchLayout layout = new ScratchLayout(scratch, ranks, blocks, 2);
    DenseGrid grid = new DenseGrid(layout, work, false, true, blocks / 4);
    long most = grid.mostBytes(FLOAT, USUAL);
    assertThat(grid.fit(most + 1, FLOAT, USUAL)).isFalse();
    long bytes = (long) (share * most);
    Assume.that(grid.fit(bytes, FLOAT, USUAL));

    assertThat(grid.blocks).isBetween(1, blocks);
    assertThat(grid.threads).isBetween(32, 1024);
    int crewThreads = work == Work.SWAP ? 32 * ranks : 32;
    assertThat(grid.threads % crewThreads).isZero();
    long crews = (long) grid.blocks * grid.threads / crewThreads;
    assertThat(crews * grid.depth * 384).isGreaterThanOrEqualTo(bytes);
    long runs = Math.ceilDiv(bytes, 384);
    long rounds = work == Work.TWO_SHOT ? 2 * Math.ceilDiv(runs, ranks) : runs;
    assertThat(rounds * ranks * 512).isLessThanOrEqualTo(layout.denseHalfBytes());
  }

  @Example
  void linksWithNoAtomicsWideElementsAndManyRanksKeepToPlainPackets() {
    assertThat(fits(8, true, FLOAT)).isTrue();
    assertThat(fits(8, false, FLOAT)).isFalse();
    assertThat(fits(8, true, DOUBLE)).isFalse();
    assertThat(fits(9, true, FLOAT)).isFalse();
  }

  @Example
  void anAllReduceTakesLargerBlocksOnlyWhereThatAdmitsTheNextKernelAtOnce() {
    assertThat(blocks(4, Work.ONE_SHOT, 10, 40, 80, 160)).containsExactly(4, 7, 7, 33);
    assertThat(blocks(8, Work.ONE_SHOT, 4, 10, 16)).containsExactly(2, 2, 6);
    assertThat(blocks(8, Work.TWO_SHOT, 24, 40, 96)).containsExactly(2, 2, 8);
  }

  private static List<Integer> blocks(int ranks, Work work, int... kibibytes) {
    BlockBudget budget = BlockBudget.of(List.of(new BlockBudget.Gpu(132, ranks, "shared")));
    ScratchLayout layout = new ScratchLayout(58 * MIB, ranks, budget.blocks(), 2);
    DenseGrid grid = new DenseGrid(layout, work, false, true, budget.spareBlocks());
    return IntStream.of(kibibytes)
        .mapToObj(size -> grid.fit(size * KIB, FLOAT, USUAL) ? grid.blocks : 0)
        .toList();
  }

  private static boolean fits(int ranks, boolean atomics, ElementType type) {
    ScratchLayout layout = new ScratchLayout(58 * MIB, ranks, 14, 2);
    return new DenseGrid(layout, Work.ONE_SHOT, false, atomics, 0).fit(KIB, type, USUAL);
  }
}

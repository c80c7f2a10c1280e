package dev.ranksum.plan.verify;

import dev.ranksum.plan.Area;
import dev.ranksum.plan.Operand;
import dev.ranksum.plan.Plan;
import java.util.Arrays;

/**
 * Numbers every chunk of every rank. A scratch chunk has one number as plain data, one as packets.
 */
final class CellNumbering {
  private final Plan plan;
  private final int scratchStart;
  private final int[] rankStart;

  CellNumbering(Plan plan) {
    this.plan = plan;
    scratchStart = plan.chunks() * (plan.settings().inPlace() ? 1 : 2);
    rankStart = new int[plan.ranks().size() + 1];
    for (int rank = 0; rank < plan.ranks().size(); rank++) {
      rankStart[rank + 1] = rankStart[rank] + scratchStart + 2 * scratchChunks(rank);
      WorkLimit.require(
          rankStart[rank + 1],
          WorkLimit.MAX_ITEMS,
          "chunks over all ranks, counting scratch twice");
    }
  }

  int count() {
    return rankStart[rankStart.length - 1];
  }

  /** The operand's first cell; the others follow it. */
  int of(Operand operand) {
    int start =
        switch (operand.area()) {
          case INPUT -> 0;
          case OUTPUT -> scratchStart - plan.chunks();
          case SCRATCH -> scratchStart + (operand.packets() ? scratchChunks(operand.rank()) : 0);
        };
    return rankStart[operand.rank()] + start + operand.index();
  }

  Operand at(int cell) {
    int found = Arrays.binarySearch(rankStart, cell);
    int rank = found >= 0 ? found : -found - 2;
    int index = cell - rankStart[rank];
    if (index < scratchStart) {
      return new Operand(
          rank, index < plan.chunks() ? plan.source() : Area.OUTPUT, index % plan.chunks(), false);
    }
    index -= scratchStart;
    return new Operand(
        rank, Area.SCRATCH, index % scratchChunks(rank), index >= scratchChunks(rank));
  }

  private int scratchChunks(int rank) {
    return plan.ranks().get(rank).scratchChunks();
  }
}

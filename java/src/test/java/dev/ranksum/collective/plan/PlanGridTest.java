package dev.ranksum.collective.plan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ranksum.collective.ll.BlockBudget;
import dev.ranksum.plan.Plan;
import dev.ranksum.plan.Plans;
import dev.ranksum.plan.format.PlanReader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PlanGridTest {
  private static final int MULTIPROCESSORS = 132;

  @ParameterizedTest
  @CsvSource({"2, 1", "3, 1", "8, 1", "8, 2", "16, 1", "16, 2"})
  void everyBlockOfEveryRankHasAMultiprocessor(int ranks, int instances) {
    PlanGrid grid = fit("allpairs-packet", ranks, instances, MULTIPROCESSORS / ranks, 64);
    for (long chunk = 1; chunk < 1 << 22; chunk += 1 + chunk / 7) {
      long share = grid.chunkBytes(chunk);
      long blocks = Math.ceilDiv(chunk, share) * grid.blocksPerCopy(ranks * instances);
      assertThat(ranks * blocks).isLessThanOrEqualTo(MULTIPROCESSORS);
      assertThat(grid.teamThreads(share) % 32).isZero();
      assertThat(grid.teamThreads(share) * grid.teams()).isBetween(32, 1024);
    }
  }

  @Test
  void whatCannotBeResidentIsRefused() {
    assertThatThrownBy(() -> fit("ring", 2, 65, 8, 64))
        .hasMessageContaining("130 blocks cannot all be resident");
    assertThatThrownBy(() -> fit("ring", 2, 1, 8, 2049))
        .hasMessageContaining("the interpreter holds 2048");
  }

  private static PlanGrid fit(String program, int ranks, int instances, int blocks, int entries) {
    Plan plan = PlanReader.parse(Plans.builtIn(program, ranks, instances));
    return PlanGrid.fit(plan, new BlockBudget(blocks, 0, true), false, entries, false);
  }
}

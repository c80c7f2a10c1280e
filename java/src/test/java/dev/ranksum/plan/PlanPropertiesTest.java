package dev.ranksum.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.plan.format.PlanReader;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.statistics.Statistics;
import org.junit.jupiter.api.Test;

/**
 * Holds the DSL and the verifier against a simulator. PlanIT runs such plans in the real kernel.
 */
class PlanPropertiesTest {
  @Property(tries = 150, shrinking = ShrinkingMode.OFF)
  void randomProgramsVerifyAndRunRight(
      @ForAll long seed, @ForAll @IntRange(min = 2, max = 5) int ranks) {
    Random random = new Random(seed);
    Plan plan = PlanReader.parse(RandomPlans.program(random, ranks));
    assertThat(Plans.warnings(plan)).noneMatch(warning -> warning.contains("different orders"));
    assertThat(runsRight(plan, random, 2)).isTrue();
  }

  @Property(tries = 400, shrinking = ShrinkingMode.OFF)
  void aMutationIsRefusedOrStillRunsRight(
      @ForAll long seed, @ForAll @IntRange(min = 2, max = 3) int ranks) {
    Random random = new Random(seed);
    String mutant = RandomPlans.mutate(RandomPlans.program(random, ranks), random);
    boolean accepted = RandomPlans.isAccepted(mutant);
    // A verifier that refused every mutant, or none, would prove nothing here.
    Statistics.collect(accepted);
    Statistics.coverage(
        seen -> {
          seen.check(true).count(mutants -> mutants >= 20);
          seen.check(false).count(mutants -> mutants >= 100);
        });
    if (accepted) {
      assertThat(runsRight(PlanReader.parse(mutant), random, 6)).as(mutant).isTrue();
    }
  }

  @Test
  void theSimulatorSeesEachMissingSync() {
    String ring = Plans.builtIn("ring", 2, 1);
    var codes = Plans.codes(ring, 0, 0);
    assertThat(codes).startsWith("put", "nop", "signal", "wait", "nop");
    for (int step : new int[] {1, 4}) {
      var edited = Plans.tree(ring);
      Plans.ops(edited, 0, 0).remove(step);
      assertThat(RandomPlans.isAccepted(edited.toString())).isFalse();
      assertThat(runsRight(PlanReader.parse(edited.toString()), new Random(1), 100)).isFalse();
    }
  }

  private static boolean runsRight(Plan plan, Random random, int schedules) {
    return IntStream.range(0, schedules).allMatch(_ -> Simulator.runsRight(plan, random));
  }
}

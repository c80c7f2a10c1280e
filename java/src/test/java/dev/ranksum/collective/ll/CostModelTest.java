package dev.ranksum.collective.ll;

import static dev.ranksum.collective.ll.LlAlgorithm.MAPPED;
import static dev.ranksum.collective.ll.LlAlgorithm.ONE_SHOT;
import static dev.ranksum.collective.ll.LlAlgorithm.TWO_SHOT;
import static dev.ranksum.collective.ll.LlAlgorithm.ZERO_COPY;
import static dev.ranksum.data.ElementType.BFLOAT16;
import static dev.ranksum.data.Sizes.KIB;
import static dev.ranksum.data.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.data.ElementType;
import java.util.List;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class CostModelTest {
  private static AlgorithmChooser chooser(int ranks, boolean sharesGpu, boolean atomics) {
    ScratchLayout layout =
        new ScratchLayout(58 * MIB, ranks, 132 / (sharesGpu ? Math.max(2, ranks) : 2), 2);
    CostModel.DenseLimit dense =
        (algorithm, type) ->
            new DenseGrid(layout, DenseGrid.Work.of(algorithm), false, atomics, 0)
                .mostBytes(type, Choice.of(algorithm));
    return new AlgorithmChooser(
        new CostModel(ranks, sharesGpu, atomics, dense).table(), ranks, null);
  }

  @Property(tries = 200)
  void packetsGiveWayToBarriersAsMessagesGrow(
      @ForAll @IntRange(min = 1, max = 16) int ranks,
      @ForAll boolean sharesGpu,
      @ForAll boolean atomics,
      @ForAll ElementType type,
      @ForAll boolean ofCommunicator) {
    List<Rule> rules = chooser(ranks, sharesGpu, atomics).rules(type, ofCommunicator);
    assertThat(rules.stream().map(rule -> rule.choice().algorithm()).toList())
        .isSorted()
        .startsWith(ONE_SHOT)
        .endsWith(ofCommunicator ? ZERO_COPY : MAPPED);
    assertThat(rules.stream().map(Rule::upToBytes).toList()).isSorted().doesNotHaveDuplicates();
  }

  @Example
  void itPicksWhatTuningPickedForEightRanksOnOneGpu() {
    AlgorithmChooser shared = chooser(8, true, true);
    assertThat(List.of(10 * KIB, 160 * KIB, 320 * KIB, 640 * KIB))
        .map(bytes -> shared.choose(bytes, BFLOAT16, false).algorithm())
        .containsExactly(ONE_SHOT, TWO_SHOT, TWO_SHOT, MAPPED);
  }

  @Example
  void aSlowLinkLeavesOneShotSooner() {
    assertThat(chooser(8, false, true).choose(16 * KIB, BFLOAT16, false).algorithm())
        .isEqualTo(ONE_SHOT);
    assertThat(chooser(8, false, false).choose(16 * KIB, BFLOAT16, false).algorithm())
        .isEqualTo(TWO_SHOT);
  }
}

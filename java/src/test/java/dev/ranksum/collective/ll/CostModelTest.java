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
import dev.ranksum.device.MemorySpeed;
import java.util.List;
import java.util.stream.IntStream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;

class CostModelTest {
  private static final MemorySpeed H100 = new MemorySpeed(50 * MIB, 3_352_320);
  private static final MemorySpeed H200 = new MemorySpeed(60 * MIB, 4_814_304);

  private static AlgorithmChooser chooser(
      int ranks, boolean sharesGpu, boolean atomics, MemorySpeed memory) {
    ScratchLayout layout =
        new ScratchLayout(58 * MIB, ranks, 132 / (sharesGpu ? Math.max(2, ranks) : 2), 2);
    CostModel.DenseLimit dense =
        (algorithm, type) ->
            new DenseGrid(layout, DenseGrid.Work.of(algorithm), false, atomics, 0)
                .mostBytes(type, Choice.of(algorithm));
    return new AlgorithmChooser(
        new CostModel(ranks, sharesGpu, atomics, memory, dense).table(), ranks, null);
  }

  @Property(tries = 200)
  void packetsGiveWayToBarriersAsMessagesGrow(
      @ForAll @IntRange(min = 1, max = 16) int ranks,
      @ForAll boolean sharesGpu,
      @ForAll boolean atomics,
      @ForAll @LongRange(max = 256 * MIB) long cacheBytes,
      @ForAll @LongRange(max = 10_000_000) long memoryRate,
      @ForAll ElementType type,
      @ForAll boolean ofCommunicator) {
    MemorySpeed memory = new MemorySpeed(cacheBytes, memoryRate);
    List<Rule> rules = chooser(ranks, sharesGpu, atomics, memory).rules(type, ofCommunicator);
    assertThat(rules.stream().map(rule -> rule.choice().algorithm()).toList())
        .isSorted()
        .startsWith(ONE_SHOT)
        .endsWith(ofCommunicator ? ZERO_COPY : MAPPED);
    assertThat(rules.stream().map(Rule::upToBytes).toList()).isSorted().doesNotHaveDuplicates();
  }

  @Example
  void itPicksWhatTuningPickedForEightRanksOnOneGpu() {
    assertThat(picks(8, H200, 10, 40, 320, 512))
        .containsExactly(ONE_SHOT, TWO_SHOT, TWO_SHOT, MAPPED);
  }

  @Example
  void fasterMemoryKeepsPacketsLonger() {
    assertThat(picks(4, H100, 640, 1024, 1280)).containsExactly(TWO_SHOT, MAPPED, MAPPED);
    assertThat(picks(4, H200, 640, 1024, 1280)).containsExactly(TWO_SHOT, TWO_SHOT, MAPPED);
  }

  @Example
  void twoRanksKeepOneShotWhileItsPacketsAreDense() {
    assertThat(picks(2, H200, 1536, 2304)).containsExactly(ONE_SHOT, MAPPED);
  }

  @Example
  void fusedAndRootedCallsKeepOneShotForThreeTimesAsLong() {
    AlgorithmChooser shared = chooser(8, true, true, H200);
    assertThat(List.of(10 * KIB, 64 * KIB, 80 * KIB, MIB))
        .map(bytes -> shared.chooseFavouringOneShot(bytes, BFLOAT16).algorithm())
        .containsExactly(ONE_SHOT, ONE_SHOT, TWO_SHOT, MAPPED);
  }

  private static List<LlAlgorithm> picks(int ranks, MemorySpeed memory, int... kibibytes) {
    AlgorithmChooser shared = chooser(ranks, true, true, memory);
    return IntStream.of(kibibytes)
        .mapToObj(size -> shared.choose(size * KIB, BFLOAT16, false).algorithm())
        .toList();
  }

  @Example
  void aSlowLinkLeavesOneShotSooner() {
    assertThat(chooser(8, false, true, H100).choose(16 * KIB, BFLOAT16, false).algorithm())
        .isEqualTo(ONE_SHOT);
    assertThat(chooser(8, false, false, H100).choose(16 * KIB, BFLOAT16, false).algorithm())
        .isEqualTo(TWO_SHOT);
  }
}

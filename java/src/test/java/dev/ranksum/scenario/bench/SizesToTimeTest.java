package dev.ranksum.scenario.bench;

import static dev.ranksum.data.Sizes.KIB;
import static dev.ranksum.data.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.ranksum.call.AllToAllV;
import dev.ranksum.call.Call;
import dev.ranksum.call.Collective;
import dev.ranksum.call.Collectives;
import dev.ranksum.call.Part;
import dev.ranksum.call.PartsByDistance;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.scenario.timing.TimedCall;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SizesToTimeTest {
  @Test
  void factorWinsOverStep() {
    assertThat(new SizeRange(8, 100, 30, 1).sizes()).containsExactly(8L, 38L, 68L, 98L);
    assertThat(new SizeRange(8, 128, 30, 4).sizes()).containsExactly(8L, 32L, 128L);
  }

  @Test
  void everyRangeEnds() {
    assertThat(new SizeRange(0, 4, 0, 2).sizes()).containsExactly(0L, 1L, 2L, 4L);
    assertThat(new SizeRange(8, 8, 0, 1).sizes()).containsExactly(8L);
    assertThat(new SizeRange(1L << 40, 1L << 55, 1, 1L << 30).sizes()).containsExactly(1L << 40);
  }

  private static TimedCall like(Collective collective, ElementType type) {
    return new TimedCall(new Call(collective, type, ReduceOp.SUM, 0, 0), false, 3);
  }

  @ParameterizedTest
  @CsvSource({
    "all_reduce, 1000, 250, 4",
    "all_gather, 960, 80, 2",
    "reduce_scatter, 960, 80, 2",
    "broadcast, 1000, 250, 3",
    "reduce, 1000, 250, 3",
    "gather, 960, 80, 2",
    "scatter, 960, 80, 2",
    "alltoall, 960, 80, 2",
    "sendrecv, 1000, 250, 3"
  })
  void sizeCountAndBusFactorAreNcclTests(String name, long size, long count, double thirds) {
    TimedCall each = like(Collectives.parse(name), ElementType.FLOAT).withSize(1001);
    assertThat(List.of(each.bytes(), each.call().count())).containsExactly(size, count);
    assertThat(each.bandwidth(size / 3e3).bus()).isCloseTo(thirds, within(1e-9));
  }

  @Test
  void unevenPartsGrowWithTheDistanceAndMakeUpTheSize() {
    AllToAllV uneven = new AllToAllV(new PartsByDistance(1));
    TimedCall each =
        new TimedCall(new Call(uneven, ElementType.FLOAT, ReduceOp.SUM, 0, 0), false, 4)
            .withSize(1024);
    assertThat(uneven.sends(each.call(), 1, 4))
        .extracting(Part::length)
        .containsExactly(128L, 0L, 40L, 84L);
    assertThat(List.of(each.bytes(), each.call().count())).containsExactly(1008L, 64L);
  }

  @Test
  void rangeIsCutToTheMemory() {
    assertThat(SizeChoice.of(new SizeRange(8, 1024, 1, 4)).atMost(200).values())
        .containsExactly(8L, 32L, 128L);
    assertThat(SizeChoice.of(new SizeRange(512, 1024, 1, 4)).atMost(200).values())
        .containsExactly(200L);
  }

  @Test
  void countOfElementsIsSizedForTheLongestBuffer() {
    SizeChoice choice = new SizeChoice(List.of(100L), true, null);
    List<TimedCall> likes =
        List.of(
            like(Collectives.ALL_GATHER, ElementType.HALF),
            like(Collectives.ALL_REDUCE, ElementType.FLOAT));
    assertThat(choice.bounds(likes).max()).isEqualTo(600);
  }

  @Test
  void callsRotateThroughTheLargestMessagesRoom() {
    assertThat(RotatingBuffers.slots(8 * MIB, 32 * MIB, 20)).isEqualTo(4);
    assertThat(RotatingBuffers.slots(32 * MIB, 32 * MIB, 20)).isEqualTo(1);
    assertThat(RotatingBuffers.slots(KIB, KIB, 20)).isEqualTo(20);
    assertThat(RotatingBuffers.slots(1000, 1000, 20))
        .as("a second slot would be misaligned")
        .isEqualTo(1);
  }
}

package dev.ranksum.scenario.bench;

import static dev.ranksum.data.Sizes.KIB;
import static dev.ranksum.data.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.data.ElementType;
import java.util.List;
import org.junit.jupiter.api.Test;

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

  @Test
  void sizesThatRoundToOneCountAreTimedOnce() {
    assertThat(SizeChoice.of(new SizeRange(1, 16, 1, 2)).counts(ElementType.DOUBLE))
        .containsExactly(0L, 1L, 2L);
  }

  @Test
  void countOfElementsIsSizedForTheWidestType() {
    SizeChoice choice = new SizeChoice(List.of(100L), true, null);
    assertThat(choice.bounds(List.of(ElementType.HALF, ElementType.DOUBLE)).max()).isEqualTo(800);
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

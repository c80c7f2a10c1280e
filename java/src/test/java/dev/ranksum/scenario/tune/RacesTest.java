package dev.ranksum.scenario.tune;

import static dev.ranksum.data.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.Sizes;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.LongRange;

class RacesTest {
  @Property
  void theSlotsOfEverySizeFitTheRoomOfTheLargest(
      @ForAll @LongRange(min = 1, max = 64 * MIB) long size,
      @ForAll @LongRange(max = 64 * MIB) long more,
      @ForAll ElementType type) {
    long bytes = Sizes.roundUp(size, type.bytes());
    assertThat(Races.slots(bytes) * bytes).isBetween(bytes, Races.room(size + more));
  }

  @Example
  void callsRotateThroughMoreThanACacheHoldsUnlessThatWouldMisalignThem() {
    assertThat(Races.slots(MIB)).isEqualTo(32);
    assertThat(Races.slots(MIB + 4)).isEqualTo(1);
  }
}

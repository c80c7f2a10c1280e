package dev.ranksum.data;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ElementsTest {
  @ParameterizedTest
  @CsvSource({
    "int8, -128, 80",
    "uint8, 255, ff",
    "int32, -2, fffffffe",
    "uint32, 4294967295, ffffffff",
    "int64, -1, ffffffffffffffff",
    "uint64, 9223372036854775808, 8000000000000000",
    "half, -65504, fbff",
    "bfloat16, -1.5, bfc0",
    "f8e4m3, -448, fe",
    "f8e4m3, 0.001953125, 1",
    "f8e5m2, 57344, 7b",
    "f8e5m2, -Infinity, fc",
    "float, -0.5, bf000000",
    "double, 2, 4000000000000000"
  })
  void knownValuesHaveTheirBitsAtAnyAddress(String label, double value, String hex) {
    ElementType type = ElementType.parse(label);
    MemorySegment memory = MemorySegment.ofArray(new byte[1 + 3 * type.bytes()]).asSlice(1);
    Elements.set(memory, type, 1, value);
    assertThat(Elements.readBits(memory, type))
        .containsExactly(0, Long.parseUnsignedLong(hex, 16), 0);
    assertThat(Elements.get(memory, type, 1)).isEqualTo(value);
  }

  @ParameterizedTest
  @CsvSource({"INT8, 128", "UINT8, -1", "UINT8, 256", "INT32, 0.5", "INT64, 9223372036854775808"})
  void anIntegerMustFit(ElementType type, double value) {
    assertThatThrownBy(() -> Elements.encode(type, value)).hasMessageContaining("does not fit");
  }

  @ParameterizedTest
  @CsvSource({"F8E4M3, 126", "F8E5M2, 123"})
  void fp8RoundsToNearestEvenAndSaturates(ElementType type, long largest) {
    for (long bits = 0; bits < largest; bits++) {
      double middle = (Elements.decode(type, bits) + Elements.decode(type, bits + 1)) / 2;
      assertThat(Elements.encode(type, Math.nextDown(middle))).isEqualTo(bits);
      assertThat(Elements.encode(type, -middle)).isEqualTo(0x80 + bits + bits % 2);
      assertThat(Elements.encode(type, Math.nextUp(middle))).isEqualTo(bits + 1);
    }
    assertThat(Elements.encode(type, 1e30)).isEqualTo(largest);
    assertThat(Elements.decode(type, Elements.encode(type, Double.NaN))).isNaN();
  }

  @Test
  void ranksAreWrittenAsRuns() {
    assertThat(RankList.of(List.of(3))).isEqualTo("rank 3");
    assertThat(RankList.of(List.of(5, 0, 1, 2))).isEqualTo("ranks 0-2, 5");
    assertThat(RankList.of(IntStream.range(0, 40).mapToObj(i -> 2 * i).toList()))
        .endsWith("60, 62 and 8 more");
  }
}

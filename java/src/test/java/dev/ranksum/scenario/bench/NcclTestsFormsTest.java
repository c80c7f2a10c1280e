package dev.ranksum.scenario.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class NcclTestsFormsTest {
  @Test
  void averageFlagPicksAmongTheRanks() {
    assertThat(IntStream.range(0, 4).mapToObj(a -> Average.of(a).over(List.of(2.0, 1.0, 6.0))))
        .containsExactly(2.0, 3.0, 1.0, 6.0);
  }

  @Test
  void figuresDropDecimalsToFitTheirColumn() {
    assertThat(NcclTestsTable.fit(12.345, 7)).isEqualTo("12.35");
    assertThat(NcclTestsTable.fit(12345.67, 7)).isEqualTo("12345.7");
    assertThat(NcclTestsTable.fit(123456789.4, 7)).isEqualTo("123456789");
  }

  @Test
  void versionIsNcclsCode() {
    assertThat(NcclTestsJson.versionCode("2.30.7")).isEqualTo(23007);
    assertThat(NcclTestsJson.versionCode("")).isZero();
  }
}

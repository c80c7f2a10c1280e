package dev.ranksum.scenario.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.scenario.timing.TablePass;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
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
    assertThat(TableSubject.versionCode("2.30.7")).isEqualTo(23007);
    assertThat(TableSubject.versionCode("")).isZero();
  }

  @Test
  void iterationsAreTakenOnTheSlowestRankAndRankedByNearest() {
    List<TablePass.Times> byRank =
        List.of(
            new TablePass.Times(1, 1, List.of(50.0, 2.0, 1.0, 4.0, 1.0)),
            new TablePass.Times(3, 2, List.of(1.0, 1.0, 8.0, 1.0, 6.0)));
    TableTimes times = TableTimes.of(byRank, Average.MEAN, 2);
    assertThat(times.byProcess()).hasSize(1);
    assertThat(times.spread(1))
        .isEqualTo(
            new TableTimes.Spread(
                1,
                2,
                8,
                5,
                6,
                8,
                8,
                Math.sqrt(5),
                100 * Math.sqrt(5) / 5,
                List.of(50.0, 2.0, 8.0, 4.0, 6.0)));
  }

  @Test
  void memoryHasThreeDigits() {
    assertThat(
            LongStream.of(0, 1023, 1536, 10 << 20, 500L << 30, -2048).mapToObj(BenchMemory::amount))
        .containsExactly("0.00 B", "1023 B", "1.50 KB", "10.0 MB", "500 GB", "-2.00 KB");
  }
}

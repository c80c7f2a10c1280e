package dev.ranksum.data;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DurationsTest {
  @ParameterizedTest
  @CsvSource({
    "90,90000",
    "0,0",
    "0.5,500",
    "90s,90000",
    "20 min,1200000",
    "1h30m,5400000",
    "1.5H,5400000",
    "01:30:05,5405000",
    "2 days,172800000"
  })
  void readsWhatPeopleType(String text, long millis) {
    assertThat(Durations.parse(text)).isEqualTo(Duration.ofMillis(millis));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "soon", "-5", "10ms", "1:30", "1,5h", "1.2.3", "400d"})
  void refusesWhatIsUnclearOrTooLong(String text) {
    assertThatThrownBy(() -> Durations.parse(text))
        .isInstanceOf(RanksumException.class)
        .hasMessageContaining("'" + text + "'");
  }

  @Test
  void writesTheTwoLargestUnits() {
    assertThat(Durations.format(Duration.ofMillis(4240))).isEqualTo("4.2 s");
    assertThat(Durations.format(Duration.ofSeconds(200))).isEqualTo("3 min 20 s");
    assertThat(Durations.format(Duration.ofMinutes(485))).isEqualTo("8 h 5 min");
  }
}

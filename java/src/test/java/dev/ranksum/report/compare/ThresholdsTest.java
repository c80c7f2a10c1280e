package dev.ranksum.report.compare;

import static dev.ranksum.report.Samples.bench;
import static dev.ranksum.report.Samples.timed;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ranksum.data.RanksumException;
import dev.ranksum.harness.Scratch;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.Samples;
import dev.ranksum.report.compare.ComparedCase.Kind;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ThresholdsTest {
  private static Thresholds typed(String text) {
    return Thresholds.read(Scratch.file("limits.toml", text.replace(";", "\r\n")));
  }

  private static Kind judge(
      Thresholds thresholds, String backend, long bytes, double before, double after) {
    return new Comparison(
            List.of(bench(timed(backend, bytes, before))),
            List.of(bench(timed(backend, bytes, after))),
            thresholds)
        .findings()
        .getFirst()
        .kind();
  }

  @ParameterizedTest
  @CsvSource({
    "ll, 65536, 10, 14, SAME",
    "ll, 65536, 10, 16, SLOWER",
    "ll, 65536, 26, 26, OVER_LIMIT",
    "ll, 65540, 100, 114, SAME",
    "ll, 65540, 100, 116, SLOWER",
    "ll, 1048576, 25, 25, SAME",
    "ll, 1048576, 26, 26, OVER_LIMIT",
    "mpi, 1048576, 26, 26, SAME"
  })
  void appliesTheSampleOfFormat1(
      String backend, long bytes, double before, double after, Kind kind) {
    Thresholds sample = Thresholds.read(Samples.stored("thresholds/format-1.toml"));

    assertThat(judge(sample, backend, bytes, before, after)).isEqualTo(kind);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "\uFEFF[[limit]];size = 1024;max_time_us = 12.5;",
        "[limit];Size = '1 KiB';Max-Time-US = '12.5 µs' # typed by hand",
        "limit = [{size = '1k', type = 'Float', op = 'SUM', ranks = 2, backend = 'nccl', max_p95_us = 1.25e1}]",
        "[[limit]];command = 'bench';method = 'loop';min_algbw_gbs = '0.082 GB/s'"
      })
  void readsItAsPeopleTypeIt(String text) {
    assertThat(judge(typed(text), "nccl:/lib.so", 1024, 12, 12)).isEqualTo(Kind.SAME);
    assertThat(judge(typed(text), "nccl:/lib.so", 1024, 13, 13)).isEqualTo(Kind.OVER_LIMIT);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      max_slowdown_pecent = 5                               | Did you mean 'max_slowdown_percent'?
      [[limits]];max_time_us = 5                            | Did you mean 'limit'?
      [[limit]];max_time_us = 5;[[limit]];max_time_ms = 5   | limit 2: unknown key 'max_time_ms'
      [[limit]];max_time_us = '5 ms'                        | in us, such as 12.5; not '5 ms'
      [[limit]];max_time_us = '1,5'                         | not '1,5'
      [[limit]];max_time_us = nan                           | takes a number
      max_slowdown_percent = -5                             | from 0 up
      [[limit]];size = '1K'                                 | it limits nothing
      [[limit]];size = '12Q';max_time_us = 5                | is not a size
      [[limit]];min_size = 9;max_size = 8;max_time_us = 5   | min_size is above max_size
      limit = []                                            | sets neither
      format = 1                                            | sets neither
      format = 2                                            | Use a newer ranksum
      max_slowdown_percent: 5                               | line 1 is not TOML
      """)
  void refusesWithTheCause(String text, String cause) {
    assertThatThrownBy(() -> typed(text))
        .isInstanceOf(RanksumException.class)
        .hasMessageContainingAll("limits.toml", cause);
  }

  @Test
  void warnsOfALimitThatCoversNothing() {
    assertThat(
            typed("[[limit]];backend = 'ncl';max_time_us = 5")
                .idleLimits(List.of(bench(timed("nccl", 8, 9)))))
        .singleElement()
        .asString()
        .startsWith("limit 1");
  }

  @ParameterizedTest
  @CsvSource({
    "collective = 'All-Gather', true, all_gather, false",
    "collective = 'all', true, all_reduce all_gather, false",
    "ranks = 2, true, all_reduce, true",
    "ranks = 2, false, all_gather, false"
  })
  void aBoundThatNamesNoCollectiveIsAllReducesWhereThereIsOne(
      String selector, boolean both, String over, boolean warns) {
    CaseResult gathered = timed("ll", 1024, 9).toBuilder().collective("all_gather", null).build();
    List<RunResult> run = List.of(both ? bench(timed("ll", 1024, 9), gathered) : bench(gathered));
    Thresholds limits = typed("[[limit]];max_time_us = 5;" + selector);

    assertThat(new Comparison(List.of(), run, limits).findings())
        .extracting(finding -> finding.toCase(null).collectiveOrDefault())
        .containsExactly(over.split(" ", -1));
    assertThat(limits.idleLimits(run)).hasSize(warns ? 1 : 0);
  }
}

package dev.ranksum.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Status;
import dev.ranksum.harness.Scratch;
import dev.ranksum.report.history.Archive;
import dev.ranksum.report.html.ReportPage;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ResultFileTest {
  private static final Path SAMPLE = Samples.stored("results/format-1.json");
  private static final String TEXT = Samples.text(SAMPLE);

  private static RunResult read(String text) {
    return ResultFile.read(Scratch.file(ResultFile.NAME, text));
  }

  @Test
  void opensTheSampleOfFormat1() {
    RunResult run = ResultFile.read(SAMPLE);

    assertThat(run.verdict())
        .isEqualTo("WRONG: 1 case passed, 1 wrong, 1 unsupported; 120 calls checked");
    assertThat(run.environment().shape()).isEqualTo("cuda, 2 ranks on 2 nodes");
    assertThat(run.environment().facts())
        .containsEntry("nccl sha256", "ab12")
        .containsEntry("seed", "7");
    assertThat(run.links()).containsExactly(new Link(0, 1, Status.PASS, 9.5, 11.0, null));
    assertThat(run.cases().getFirst().timeUs()).isEqualTo(Timing.of(21, 19, 20));
    assertThat(run.cases().getLast().failures().getFirst().culpritRank()).isEqualTo(1);
  }

  @Test
  void writesTheSampleBackWithEveryField() throws Exception {
    Path written =
        Samples.save(ResultFile.read(SAMPLE), Scratch.directory()).resolve(ResultFile.NAME);

    assertThat(ResultJson.MAPPER.readTree(written.toFile()))
        .isEqualTo(ResultJson.MAPPER.readTree(TEXT));
  }

  @Test
  void ignoresAByteOrderMarkLineEndingsAndUnknownFields() {
    String changed =
        "\uFEFF" + TEXT.replace("\n", "\r\n").replace("\"seed\"", "\"later\": [1], \"seed\"");

    assertThat(read(changed)).isEqualTo(ResultFile.read(SAMPLE));
  }

  @Test
  void aStatusCannotHideAWrongCase() {
    assertThat(read(TEXT.replace("\"wrong\"", "\"pass\"")).status()).isEqualTo(Status.WRONG);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      ''                                | no format number
      [1, 2]                            | no format number
      {"name": "a package"}             | no format number
      <html>                            | is damaged at line 1
      {"format": 1}                     | it has no command
      {"format": 1, "command": "be      | is damaged
      {"cases": "other", "format": 2}   | has format 2, and this ranksum reads up to format 1
      """)
  void namesADamagedForeignOrNewerFile(String text, String cause) {
    assertThatThrownBy(() -> read(text))
        .isInstanceOf(RanksumException.class)
        .hasMessageContainingAll(ResultFile.NAME, cause);
  }

  /** Each value of the sample in turn is replaced; the rest of the report must survive it. */
  @ParameterizedTest
  @ValueSource(strings = {"null", "-1", "1e999", "[null]"})
  void noDamagedValueSpoilsAReport(String damage) {
    Path good = Samples.save(Samples.bench(Samples.wrong("ll", 8)), Scratch.directory());
    Path page = Scratch.directory().resolve("page.html");
    Pattern value = Pattern.compile("(?<=\":) ?(\"[^\"]*\"|[\\w.]+|\\[[^\\[\\]]*]|\\{[^{}]*})");
    List<MatchResult> values = value.matcher(TEXT).results().toList();
    assertThat(values).hasSizeGreaterThan(50);

    for (MatchResult each : values) {
      String text = TEXT.substring(0, each.start()) + damage + TEXT.substring(each.end());
      Archive archive = Archive.scan(List.of(good, Scratch.file(ResultFile.NAME, text)));

      assertThat(ReportPage.write(archive, page))
          .as(text)
          .startsWith("Wrong results: ")
          .contains("ll");
    }
  }
}

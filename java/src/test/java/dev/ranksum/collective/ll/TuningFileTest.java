package dev.ranksum.collective.ll;

import static dev.ranksum.data.ElementType.FLOAT;
import static dev.ranksum.data.ElementType.HALF;
import static dev.ranksum.data.ElementType.INT64;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ranksum.data.RanksumException;
import dev.ranksum.device.DeviceKind;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TuningFileTest {
  @TempDir Path directory;

  private static String sample() throws IOException {
    try (InputStream in = TuningFileTest.class.getResourceAsStream("tuning-format-1.json")) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  private TuningTable read(String text) throws IOException {
    return TuningFile.read(Files.writeString(directory.resolve("t.json"), text), DeviceKind.CUDA);
  }

  @Test
  void formatOneOpensWholeAndIsWrittenBackUnchanged() throws IOException {
    assertThat(TuningFile.format(read(sample()))).isEqualTo(sample());
  }

  @Test
  void byteOrderMarkAndCrlfChangeNothing() throws IOException {
    assertThat(read("\ufeff" + sample().replace("\n", "\r\n"))).isEqualTo(read(sample()));
  }

  @Test
  void aRuleMayBeCommentedOut() throws IOException {
    assertThat(read(sample().replace("}\n  ]", "},\n  // {\"ranks\":4}\n  ]")))
        .isEqualTo(read(sample()));
  }

  @Test
  void choosesBySizeTypeBuffersAndNearestRankCount() throws IOException {
    TuningTable table = read(sample());
    AlgorithmChooser two = new AlgorithmChooser(table, 2, null);
    assertThat(two.choose(4096, FLOAT, false))
        .isEqualTo(new Choice(LlAlgorithm.ONE_SHOT, 0, 64, 0));
    assertThat(two.choose(4097, FLOAT, true))
        .isEqualTo(new Choice(LlAlgorithm.STAGED, 8, 512, 4096));
    assertThat(two.choose(8, HALF, false).algorithm()).isEqualTo(LlAlgorithm.TWO_SHOT);
    assertThat(two.choose(8, INT64, false).algorithm()).isEqualTo(LlAlgorithm.ONE_SHOT);
    for (int ranks : new int[] {3, 8, 16}) {
      AlgorithmChooser more = new AlgorithmChooser(table, ranks, null);
      assertThat(more.choose(8, FLOAT, false).blocks()).isEqualTo(4);
      assertThat(more.choose(8, FLOAT, true).algorithm()).isEqualTo(LlAlgorithm.ZERO_COPY);
    }
  }

  @Test
  void aForcedAlgorithmKeepsOnlyItsOwnShapes() throws IOException {
    AlgorithmChooser forced = new AlgorithmChooser(read(sample()), 2, LlAlgorithm.STAGED);
    assertThat(forced.choose(8, FLOAT, false)).isEqualTo(Choice.of(LlAlgorithm.STAGED));
    assertThat(forced.choose(1L << 40, FLOAT, false).threads()).isEqualTo(512);
  }

  @Test
  void theHostsTableUsesPacketsForSmallCallsAndNotForLargeOnes() {
    for (int ranks = 2; ranks <= LlContext.MOST_RANKS; ranks++) {
      AlgorithmChooser chooser = new AlgorithmChooser(TuningFile.builtIn("host"), ranks, null);
      assertThat(chooser.choose(8, FLOAT, false).algorithm()).isEqualTo(LlAlgorithm.ONE_SHOT);
      assertThat(chooser.choose(1L << 33, FLOAT, false).algorithm()).isEqualTo(LlAlgorithm.STAGED);
      assertThat(chooser.choose(1L << 33, FLOAT, true).algorithm())
          .isEqualTo(LlAlgorithm.ZERO_COPY);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "\"format\": 1|\"format\": 2|needs a newer ranksum",
        "\"format\": 1,||no \"format\"",
        "\"cuda\"|\"host\"|for the device host, not cuda",
        "\"threads\":64|\"thread\":64|rule 1: unknown key 'thread'. Did you mean 'threads'?",
        "\"threads\":64|\"threads\":96|power of two",
        "\"threads\":64|\"threads\":\"64\"|whole number",
        "\"threads\":64|\"threads\":64,\"threads\":32|Duplicate field",
        "\"up_to_bytes\":4096,||must rise",
        "\"algorithm\":\"staged\"|\"up_to_bytes\":8192,\"algorithm\":\"staged\"|rule 2: among",
        "one-shot|zero-copy|zero-copy needs",
        "one-shot|hierarchical|unknown algorithm",
        "\"ranks\":8|\"ranks\":17|from 1 to 16",
        "]||not JSON at line",
      })
  void refusesABrokenTableAndSaysWhy(String from, String to, String message) {
    assertThatThrownBy(() -> read(sample().replace(from, to == null ? "" : to)))
        .isInstanceOfSatisfying(
            RanksumException.class,
            e -> assertThat(e.kind()).isEqualTo(RanksumException.Kind.BAD_INPUT))
        .hasMessageContainingAll("t.json", message);
  }
}

package dev.ranksum.scenario.sweep.matrix;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ranksum.call.Collectives;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.oracle.Pattern;
import dev.ranksum.scenario.sweep.cases.Kind;
import dev.ranksum.scenario.sweep.cases.Places;
import dev.ranksum.scenario.sweep.matrix.Profile.Base;
import java.io.IOException;
import java.net.URI;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProfileFileTest {
  @TempDir Path directory;

  static String sample() {
    String url = ProfileFileTest.class.getResource("/profiles/format-1.toml").toString();
    return Path.of(URI.create(url)).toString();
  }

  private Profile read(String text, Charset charset) throws IOException {
    return ProfileFile.read(
        Files.writeString(directory.resolve("p.toml"), text, charset).toString());
  }

  @Test
  void opensTheSampleOfFormat1() {
    assertThat(ProfileFile.read(sample()))
        .isEqualTo(
            new Profile(
                Base.QUICK,
                List.of(Kind.TRAIN, Kind.GRAPH, Kind.LATE),
                List.of(Collectives.ALL_REDUCE),
                List.of(),
                List.of(ElementType.BFLOAT16, ElementType.FLOAT),
                List.of(ReduceOp.SUM),
                List.of(Pattern.EXACT, Pattern.SPECIAL),
                List.of(Places.IN, Places.out(0, 1)),
                List.of("auto", "two-shot"),
                List.of(5120L, 1L, 2L, 3L),
                List.of(163_840L),
                1 << 20,
                Duration.ofSeconds(2),
                5000));
  }

  @Test
  void readsItAsWindowsSavesIt() throws IOException {
    String text = "\uFEFF" + Files.readString(Path.of(sample())).replace("\n", "\r\n");
    assertThat(List.of(read(text, UTF_8), read(text, UTF_16LE)))
        .containsOnly(ProfileFile.read(sample()));
  }

  @Test
  void readsItAsPeopleTypeIt() throws IOException {
    Profile typed =
        read(
            "Types = 'Float, int32,HALF'\nops = 'all'\nmax-size = 4096\ncounts = '2K'\ncalls = 1e6",
            UTF_8);
    assertThat(typed.types())
        .containsExactly(ElementType.FLOAT, ElementType.INT32, ElementType.HALF);
    assertThat(typed.ops()).isEmpty();
    assertThat(typed.maxBytes()).isEqualTo(4096);
    assertThat(typed.counts()).containsExactly(2048L);
    assertThat(typed.soakCalls()).isEqualTo(1_000_000);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "typs = ['float']|unknown key 'typs'. Did you mean 'types'?",
        "types = ['flaot']|types: unknown type 'flaot'. Did you mean 'float'?",
        "types = []|types is empty",
        "types = [['float']]|where one value belongs",
        "types = float|line 1 is not TOML",
        "counts = '1,024'|'1,024' is not a count",
        "counts = [-1]|'-1' is not a count",
        "sizes = ['12Q']|'12Q' is not a size",
        "duration = 'long'|'long' is not a duration",
        "calls = 0|from 1 up",
        "format = 2|has format 2"
      })
  void namesTheFileAndTheCause(String text, String message) {
    assertThatThrownBy(() -> read(text, UTF_8))
        .isInstanceOf(RanksumException.class)
        .hasMessageContainingAll("p.toml", message);
  }

  @Test
  void suggestsABuiltInName() {
    assertThatThrownBy(() -> ProfileFile.read("nigthly")).hasMessageContaining("mean 'nightly'");
    assertThatThrownBy(() -> ProfileFile.read("no.toml")).hasMessageContaining("no such file");
  }
}

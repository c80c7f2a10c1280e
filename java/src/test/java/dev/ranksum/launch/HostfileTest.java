package dev.ranksum.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Outcome;
import dev.ranksum.harness.Running;
import dev.ranksum.harness.Scratch;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HostfileTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "a slots=2\nb slots=2\n",
        "a:2\nb:2",
        "\uFEFFa slots=2\r\n\r\n# rack 2\r\nb slots=2 # spare\r\n",
        "a:2\rb:2\r",
        "  a\tslots = 2 max_slots=8\nb\u00a0SLOTS=02\n",
        "a\na\nb\nb\n",
        "a\nb\nA\nb\n",
        "a slots=1\nb cpu=2\na:1\n",
        "a\nb\n",
        "a:2\nb\n",
        "a slots=2 slots-max=4 // first\nb count=2 max_cpu=2\nc:8\n^c\n"
      })
  void everySpellingGivesTheSameHosts(String text) {
    assertThat(normalize(text).expect(0).stdout()).isEqualTo("a slots=2\nb slots=2\n");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          b slots=two          | 'two' is not a number of slots
          b:0                  | '0' is not a number of slots
          b:                   | '' is not a number of slots
          b slot=2             | 'slot=2' is not understood
          b c                  | 'c' is not understood
          b,c                  | 'b,c' is not a host name
          node[1-4]            | 'node[1-4]' is not a host name
          -b                   | '-b' is not a host name
          b:2 slots=2          | the slots are given twice
          b:4 max_slots=2      | slots is above max_slots
          """)
  void aBadLineIsNamed(String line, String cause) {
    Outcome outcome = normalize("a:4\n\n" + line + "\n").expect(2);

    assertThat(outcome.stderr()).contains("hosts, line 3: " + cause).hasLineCount(1);
    assertThat(outcome.stdout()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "ordered, a|b|a|b, a|b|a|b",
    "ordered, a|b:2|a, a|b slots=2|a",
    "ranks, b|a:2|b, b|a|a|b",
    "ordered, a username=Ann slots=4, a slots=4 username=Ann"
  })
  void linesKeepTheirOrderAndTheirUser(String form, String given, String written) {
    Outcome outcome = normalize(Scratch.file("hosts", given.replace('|', '\n')), 4, form);

    assertThat(outcome.expect(0).stdout().lines()).containsExactly(written.split("\\|", -1));
  }

  @Test
  void aFileThatCannotHoldTheJobIsRefused() {
    assertThat(normalize("a:1\nb:2\n").expect(2).stderr()).contains("3 slots, too few for -np 4");
    assertThat(normalize("# nobody\n").expect(2).stderr()).contains("names no host");
    assertThat(normalize("a\0\n\0").expect(2).stderr())
        .contains("line 1", "Save the file as UTF-8");
    assertThat(normalize("a\n".repeat(600_000)).expect(2).stderr()).contains("the limit is 1 MiB");
  }

  @ParameterizedTest
  @CsvSource({"localhost, 8, 1", "one-node, 8, 1", "two-nodes, 16, 2"})
  void theExamplesHoldTheirJobs(String name, int ranks, int hosts) {
    Path file = Installation.home().resolve("hostfiles").resolve(name);

    assertThat(normalize(file, ranks, "").expect(0).stdout())
        .hasLineCount(hosts)
        .endsWith("slots=8\n");
  }

  private static Outcome normalize(String text) {
    return normalize(Scratch.file("hosts", text), 4, "");
  }

  private static Outcome normalize(Path file, int ranks, String form) {
    String script = "source \"$0/locate.sh\"; source \"$0/hostfile.sh\"; normalize_hostfile \"$@\"";
    String parts = Installation.home().resolve("launch/parts").toString();
    return Running.run(Map.of(), "bash", "-c", script, parts, file.toString(), "" + ranks, form);
  }
}

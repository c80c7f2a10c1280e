package dev.ranksum.collective;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ranksum.call.Accuracy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ContractFileTest {
  @TempDir Path directory;

  private Contract read(String text, Contract declared) throws IOException {
    return ContractFile.read(Files.writeString(directory.resolve("contract.toml"), text), declared);
  }

  /** Contracts are in people's repositories, so this one must always be read. */
  @Test
  void formatOneIsReadWhole() throws IOException {
    Contract contract =
        read(
            """
        format = 1
        types = ["bfloat16", "float"]
        ops = ["sum"]
        multiple_of = 16
        alignment = 16
        max_size = "8M"
        deterministic = true
        graphs = false

        [quantised]
        bits = 8
        block = 32
        stages = 2
        """,
            Contract.UNDECLARED);

    assertThat(contract.deterministic()).isTrue();
    assertThat(contract.limits())
        .isEqualTo(
            "only bfloat16/float, only sum, multiples of 16 bytes, aligned to 16 bytes, at most 8 MiB, no graphs, quantised to 8 bits in blocks of 32, 2 time(s)");
  }

  @Test
  void aFileReplacesOnlyTheKeysThatItHas() throws IOException {
    Contract declared =
        read("multiple_of = 16\ngroups = false\n[tolerance]\nrelative = 1e-2", Contract.UNDECLARED);

    assertThat(read("groups = true", declared).limits())
        .isEqualTo("multiples of 16 bytes, a tolerance of 0.0 absolute and 0.01 relative");
    assertThat(read("strict = true", declared).accuracy()).isEqualTo(Accuracy.STRICT);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "alignmnet = 16|Did you mean 'alignment'", "alignment = 24|a power of two",
            "multiple_of = 0|1 byte to 1 MiB",
        "graphs = 'maybe'|graphs: unknown value", "tolerance = 0.1|absolute, relative",
            "quantised.bits = 8|needs block",
        "tolerance.relative = -1|at least 0", "format = 2|newer ranksum"
      })
  void aMistakeIsNamed(String text, String cause) {
    assertThatThrownBy(() -> read(text, Contract.UNDECLARED))
        .hasMessageContainingAll("contract.toml", cause);
  }
}

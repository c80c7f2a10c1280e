package dev.ranksum.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Outcome;
import dev.ranksum.harness.Running;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PeerComparisonIT {
  private static final Path SCRIPTS = Installation.home().resolve("benchmarks");

  @BeforeAll
  static void needsPython() {
    Installation.require("python3", "command -v python3");
  }

  @Test
  void targetsAreJudgedAsWritten() {
    Outcome outcome =
        Running.run(Map.of(), "python3", "-B", SCRIPTS.resolve("test_peers.py").toString());
    assertThat(outcome.expect(0).stderr()).containsPattern("Ran [1-9]\\d* tests");
  }

  @Test
  void hostRowIsMeasuredWithBench(@TempDir Path out) {
    Outcome outcome =
        Running.run(
            Map.of(),
            "python3",
            SCRIPTS.resolve("compare_peers.py").toString(),
            "--rows=host",
            "--hang=60",
            "--out=" + out,
            "--",
            "-n2",
            "--samples=1");
    // Whether the target is met depends on the machine's load.
    assertThat(outcome.exitCode()).as("%s", outcome).isIn(0, 5);
    assertThat(out.resolve("targets.md"))
        .content()
        .containsPattern("speed over mpi \\| [\\d.]+ \\(16\\)");
  }
}

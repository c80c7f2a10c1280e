package dev.ranksum.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Scratch;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class MetricsIT {
  @Test
  void aJobLeavesItsMetricsAndOneThatCannotStartLeavesNoOldPass() {
    Path file = Scratch.directory().resolve("job.prom");
    Launch.direct().run("check", "--count=8", "--prometheus", file.toString()).expect(0);
    assertThat(file).content().contains("command=\"check\",backends=\"ll\",status=\"pass\"} 1");

    Launch.ranks(2).env("MPI_HOME", "/nonexistent").run("check", "--prometheus=" + file).expect(3);
    assertThat(file).doesNotExist();

    Path other = Scratch.file("notes.txt", "mine");
    assertThat(Launch.direct().run("check", "--prometheus=" + other).expect(2).message())
        .contains("would replace");
    assertThat(other).hasContent("mine");
  }
}

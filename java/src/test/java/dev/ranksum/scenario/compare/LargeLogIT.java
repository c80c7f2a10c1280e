package dev.ranksum.scenario.compare;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.harness.Launch;
import dev.ranksum.report.Samples;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LargeLogIT {
  @Test
  void aLogOfTheLargestSizeIsReadWithinTheLaunchersHeap(@TempDir Path directory)
      throws IOException {
    Path base = Samples.stored("nccl-tests/base.log");
    String run = Samples.text(base);
    Path large =
        Files.writeString(
            directory.resolve("large.log"), "#\n".repeat(((64 << 20) - run.length()) / 2) + run);

    assertThat(Launch.direct().run("compare", base.toString(), large.toString()).expect(0).stdout())
        .contains("PASS: 4 same");
  }
}

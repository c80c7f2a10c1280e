package dev.ranksum.scenario.timing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.report.Environment;
import java.util.List;
import org.junit.jupiter.api.Test;

class RunConditionsTest {
  private static List<String> labels(boolean shared, boolean processes, boolean mps) {
    return RunConditions.sharing(
        Environment.builder()
            .gpus(List.of(new Environment.Gpu(0, 0, "H100", "GPU-1")))
            .sharedGpus(shared, mps)
            .build(),
        processes);
  }

  @Test
  void sharedGpusAreLabelledAndTimeSlicingIsWarnedOf() {
    assertThat(labels(false, false, false)).isEmpty();
    assertThat(labels(true, true, true)).singleElement().asString().contains("share a GPU");
    assertThat(labels(true, false, false)).containsExactly(RunConditions.SHARED);
    assertThat(labels(true, true, false))
        .hasSize(2)
        .last()
        .asString()
        .contains("Warning", "without MPS");
  }
}

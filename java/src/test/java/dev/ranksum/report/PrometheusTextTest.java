package dev.ranksum.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.data.Status;
import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Running;
import dev.ranksum.harness.Scratch;
import dev.ranksum.report.NodeVerdict.Health;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PrometheusTextTest {
  private final Path file = Scratch.directory().resolve("night.prom");

  private void promtoolAccepts() {
    Installation.require("promtool", "hash promtool");
    Running.run(Map.of(), "bash", "-c", "promtool check metrics <\"$0\"", file.toString())
        .expect(0);
  }

  @Test
  void everyMetricHasItsValueAndAnyTextStaysALabel() {
    ResultRecorder search = ResultRecorder.inMemory("locate", Samples.twoRanks().build());
    search.nodeVerdicts(List.of(new NodeVerdict("a\"} 0\n\\", Health.WRONG, "")));
    search.links(List.of(new Link(0, 1, Status.PASS, 1.0, 1.0, null)));
    CaseResult timed = Samples.timed("ll", 1024, 2).toBuilder().checked(5, 0).build();
    PrometheusText.write(file, Stream.of(Samples.bench(timed, timed), search.snapshot()));

    String bench = "{run=\"night\",command=\"bench\",backends=\"ll\"";
    String locate = "{run=\"night\",command=\"locate\",backends=\"\"";
    String call =
        bench
            + ",backend=\"ll\",collective=\"all_reduce\",type=\"float\",op=\"sum\",size=\"1024\",in_place=\"false\",method=\"loop\"} ";
    assertThat(Samples.text(file).lines())
        .doesNotHaveDuplicates()
        .contains(
            "ranksum_run_status" + bench + ",status=\"pass\"} 1",
            "ranksum_run_status" + locate + ",status=\"pass\"} 0",
            "ranksum_run_status" + locate + ",status=\"wrong\"} 1",
            "ranksum_run_end_timestamp_seconds" + bench + "} 1772402400",
            "ranksum_checked_calls" + bench + ",backend=\"ll\"} 10",
            "ranksum_call_duration_seconds" + call + "2.0E-6",
            "ranksum_bus_bandwidth_bytes_per_second" + call + "5.12E8",
            "ranksum_node_status" + locate + ",node=\"a\\\"} 0\\n\\\\\",status=\"wrong\"} 1")
        .noneMatch(line -> line.startsWith("ranksum_run_end_timestamp_seconds" + locate));
    promtoolAccepts();
  }
}

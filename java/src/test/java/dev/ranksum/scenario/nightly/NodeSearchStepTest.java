package dev.ranksum.scenario.nightly;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.data.Status;
import dev.ranksum.harness.Scratch;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Environment;
import dev.ranksum.report.NodeVerdict;
import dev.ranksum.report.NodeVerdict.Health;
import dev.ranksum.report.ResultRecorder;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.Samples;
import dev.ranksum.report.compare.Thresholds;
import dev.ranksum.scenario.jobs.StopRequest;
import dev.ranksum.scenario.nightly.NightOptions.Jobs;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** What a night on two nodes does after a failure, and what its page then shows. */
class NodeSearchStepTest {
  private static final Environment TWO_NODES =
      Samples.twoRanks("ll").shape(2, 2).hosts(List.of("node-a", "<b>")).build();

  private final ScriptedJobs jobs = new ScriptedJobs();
  private final Path root = Scratch.directory();
  private final Path metrics = root.resolve("night.prom");
  private final Path words = root.resolve("words");

  private static RunResult run(String command, CaseResult... cases) {
    return Samples.run(command, Instant.now().toString(), TWO_NODES, List.of(cases));
  }

  private int night(CaseResult swept, double micros) {
    jobs.next(run("doctor", Samples.timed("ll", 8, 10)), "exit 0");
    jobs.next(run("sweep", swept), ScriptedJobs.FINISH + swept.status().exitCode());
    jobs.next(
        run("bench", Samples.timed("ll", 8, micros), Samples.timed("ll", 64, 2 * micros)),
        "exit 0");
    Jobs all =
        new Jobs(
            jobs.launcher(),
            List.of(),
            List.of("ll"),
            List.of(),
            List.of(),
            "",
            "",
            1,
            Duration.ZERO);
    return Night.run(
        new NightOptions(
            root,
            List.of(),
            Map.of(),
            "usual",
            all,
            Thresholds.DEFAULT,
            null,
            0,
            Duration.ZERO,
            Set.of(),
            true,
            metrics),
        new StopRequest(),
        new PrintStream(OutputStream.nullOutputStream(), false, StandardCharsets.UTF_8));
  }

  private int night(double micros) {
    return night(Samples.timed("ll", 8, 10), micros);
  }

  private void nextSearchFinds(Health health, int exitCode) {
    ResultRecorder search = ResultRecorder.inMemory("locate", TWO_NODES);
    search.add(Samples.sum("ll", 8).status(Status.PASS).build());
    search.nodeVerdicts(
        List.of(
            new NodeVerdict("node-a", Health.PASS, "fine"),
            new NodeVerdict("<b>", health, "the evidence")));
    jobs.next(search.finish(), "echo \"$words\" >" + words + "; exit " + exitCode);
  }

  private String page() {
    return Samples.text(root.resolve("report.html"));
  }

  @Test
  void aSlowNightNamesTheNodeSaysSinceWhenAndDrawsItsBaseline() {
    assertThat(night(10)).isZero();
    assertThat(jobs.launches()).doesNotContain("locate");
    assertThat(page()).doesNotContain("id=\"nodes\"", "ll baseline");

    nextSearchFinds(Health.SLOW, 5);
    assertThat(night(30)).isEqualTo(5);
    assertThat(words)
        .content()
        .contains("--backend ll", "bench --sizes 64 -d float", "--max-slowdown 10");
    assertThat(page())
        .containsSubsequence(
            "should: &lt;b&gt;</h1>",
            "id=\"nodes\"",
            "<th>&lt;b&gt;</th>",
            "UTC\nlast passed",
            "the evidence",
            "<th>node-a</th>",
            "id=\"failures\"")
        .containsPattern("ll baseline&quot;,[^\\]]*\\[10.0,20.0]");
    assertThat(metrics)
        .content()
        .contains(
            "node=\"<b>\",status=\"slow\"} 1",
            "command=\"nightly\",backends=\"ll\",status=\"slow\"} 1");
  }

  @Test
  void theSearchRepeatsTheSweepsCaseAndIfItIsRefusedChangesNothing() {
    String id = "types,type=half,op=max,count=9";
    nextSearchFinds(Health.WRONG, 1);
    assertThat(night(Samples.wrong("ll", 8).toBuilder().name(id).build(), 10)).isEqualTo(1);
    assertThat(words).content().contains("--job sweep --case " + id);

    assertThat(night(10)).isZero();
    nextSearchFinds(Health.PASS, 2);
    assertThat(night(30)).isEqualTo(5);
    assertThat(page()).contains("locate could not search");
  }
}

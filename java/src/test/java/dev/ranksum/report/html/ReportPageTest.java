package dev.ranksum.report.html;

import static dev.ranksum.report.Samples.timed;
import static dev.ranksum.report.Samples.wrong;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.data.Status;
import dev.ranksum.harness.Scratch;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.ResultFile;
import dev.ranksum.report.Samples;
import dev.ranksum.report.Timing;
import dev.ranksum.report.history.Archive;
import dev.ranksum.report.history.Summary;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class ReportPageTest {
  private final Path root = Scratch.directory();

  /** A night of March, with one job. */
  private Path night(int day, CaseResult... cases) {
    Path night = root.resolve("2026-03-%02dT220000Z-nightly".formatted(day));
    String started = "2026-03-%02dT22:00:00Z".formatted(day);
    Samples.save(Samples.run("bench", started, cases), night.resolve("bench"));
    CaseResult step =
        CaseResult.of("ll").name("bench").status(Samples.bench(cases).status()).build();
    return Samples.save(Samples.run("nightly", started, step), night);
  }

  private static String page(Path... paths) {
    Path file = Scratch.directory().resolve("page.html");
    ReportPage.write(Archive.scan(List.of(paths)), file);
    return Samples.text(file);
  }

  @Test
  void hasTheVerdictFirstThenEverySectionAndFetchesNothing() {
    night(1, timed("ll", 8, 1), timed("ll", 64, 2));
    night(2, timed("ll", 8, 1), timed("ll", 64, 2));

    assertThat(page(root, Samples.stored("results/format-1.json")))
        .containsSubsequence(
            "<h1>Wrong results: nccl</h1>",
            "hold the result of call 11",
            "ranksum -np 2 bench --seed 7",
            "id=\"grid\"",
            "id=\"speed\"",
            "data-chart",
            "id=\"links\"",
            "id=\"trend\"",
            "uPlot")
        .doesNotContainPattern("(src|href)=\"|@import|url\\(");
  }

  @Test
  void saysSinceWhenAndHowFarAFaultSpreads() {
    night(1, timed("ll", 8, 1));
    night(2, wrong("ll", 8));
    night(3, wrong("ll", 1024), wrong("ll", 4096));

    assertThat(page(root))
        .contains("Failing since 2026-03-02 22:00 UTC (2 runs); last passed 2026-03-01 22:00 UTC")
        .contains("1 more case failed in this way. In all: float; 1 KiB to 4 KiB; rank 1");
  }

  @Test
  void anotherBackEndsJobIsNoEarlierRun() {
    CaseResult failed = CaseResult.named("the run").status(Status.ERROR).build();
    Samples.save(Samples.bench(timed("ll", 8, 1)), root.resolve("ll"));
    Samples.save(
        Samples.run(
            "bench", "2026-03-01T22:05:00Z", Samples.twoRanks("mpi").build(), List.of(failed)),
        root.resolve("mpi"));

    assertThat(page(root)).contains("No earlier pass").doesNotContain("last passed");
  }

  @Test
  void aMendedFaultIsOnlyInTheTrend() {
    night(1, wrong("ll", 8));
    night(2, timed("ll", 8, 1));

    assertThat(page(root))
        .contains("<h1>Passed</h1>", "1 of 2 runs did not pass")
        .doesNotContain("id=\"failures\"");
  }

  @Test
  void anUnreadableResultIsNamedAndSpoilsAPassOnlyIfItIsTheLatest() throws IOException {
    Path first =
        Files.writeString(
            night(1, timed("ll", 8, 1)).resolve("bench/result.json"), "{\"format\": 9}");
    Path last = night(2, timed("ll", 8, 1));
    assertThat(page(root)).contains("<h1>Passed</h1>", first + " has format 9");

    Files.writeString(last.resolve("bench/result.json"), "{");
    assertThat(page(root)).contains("data-status=\"incomplete\"", "bench/result.json is damaged");
  }

  @Test
  void aNightThatLostAJobsResultIsNoPass() throws IOException {
    Files.delete(night(1, timed("ll", 8, 1)).resolve("bench/result.json"));

    assertThat(page(root)).contains("data-status=\"incomplete\"", "bench has no result.json");
  }

  @Test
  void anOldNightWithADamagedResultDoesNotDecideTheVerdict() throws IOException {
    Files.writeString(night(1, wrong("ll", 8)).resolve(ResultFile.NAME), "{");
    night(2, timed("ll", 8, 1));

    assertThat(page(root)).contains("<h1>Passed</h1>", "result.json is damaged");
  }

  @Test
  void backEndsShareAChartAndTimingMethodsDoNot() {
    CaseResult graph = timed("ll", 8, 1).toBuilder().method(Timing.GRAPH_LOOP).build();
    Samples.save(Samples.bench(timed("ll", 8, 2), timed("mpi", 8, 3), graph), root);

    assertThat(page(root))
        .containsSubsequence(
            "float sum, loop", "ll, µs", "mpi, µs", "float sum, graph-loop", "ll, µs")
        .containsOnlyOnce("mpi, µs");
  }

  @Test
  void librariesGoByAsLittleOfTheirPathAsTellsThemApart() {
    List<String> backends =
        List.of(
            "ll", "nccl:/opt/a/lib/x.so", "nccl:/opt/b/lib/x.so", "nccl:/opt/y.so", "plan:p.json");

    assertThat(backends.stream().map(new BackendNames(backends)::of))
        .containsExactly(
            "ll", "nccl:…/a/lib/x.so", "nccl:…/b/lib/x.so", "nccl:…/y.so", "plan:p.json");
  }

  @Test
  void aStoredSummaryOfFormat1StandsInUntilItsResultChanges() throws IOException {
    Files.copy(Samples.stored("results/summary-format-1.json"), root.resolve("summary.json"));
    Files.writeString(root.resolve(ResultFile.NAME), "{}");
    Summary stored = Archive.scan(List.of(root)).runs().getFirst().summary();
    assertThat(stored.part("ll").largest().busbwGbs()).isEqualTo(104.9);

    Samples.save(Samples.bench(wrong("ll", 8)), root);
    assertThat(Archive.scan(List.of(root)).runs().getFirst().outcome()).isEqualTo(Status.WRONG);
  }

  @Test
  void keepsCollectivesAndTheirFloorsApart() {
    CaseResult floor =
        CaseResult.named("device copy")
            .call("float", "sum", 2)
            .bytes(8)
            .timed(Timing.LOOP, Timing.of(0.75))
            .status(Status.PASS)
            .build();
    CaseResult gathered = timed("ll", 8, 3).toBuilder().collective("all_gather", null).build();

    String page = page(night(1, timed("ll", 8, 1), floor, gathered));

    assertThat(page)
        .containsSubsequence(
            "Cases by size and collective", ">all_gather<", ">all_reduce<", "By type")
        .containsSubsequence(
            "overview", "<summary>all_reduce<", "device copy", "<summary>all_gather<");
    assertThat(page.substring(page.indexOf("<summary>all_gather<"))).doesNotContain("device copy");
  }
}

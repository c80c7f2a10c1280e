package dev.ranksum.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.ranksum.data.Status;
import dev.ranksum.harness.Scratch;
import dev.ranksum.report.history.Archive;
import dev.ranksum.report.history.Pins;
import dev.ranksum.report.history.StoredRun;
import dev.ranksum.report.html.ReportPage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Files that ranksum 0.1.0 wrote, with only their paths and year changed. */
class FirstReleaseFilesTest {
  private final Path root = Samples.copy(Samples.stored("results/release-0.1.0"));

  @Test
  void theResultOfEveryCommandOpensWithEveryField() throws IOException {
    Archive archive = Archive.scan(List.of(root.resolve("runs"), root.resolve("nights")));
    List<StoredRun> all = archive.runs().stream().flatMap(run -> run.withSteps().stream()).toList();

    assertThat(archive.problems()).isEmpty();
    assertThat(all.stream().map(run -> run.summary().command()).distinct())
        .containsExactlyInAnyOrder(
            "check",
            "sweep",
            "selftest",
            "bench",
            "tokens",
            "layer",
            "memory",
            "doctor",
            "nightly",
            "compare");
    for (StoredRun run : all) {
      Path again = Samples.save(ResultFile.read(run.file()), Scratch.directory());
      assertThat(ResultJson.MAPPER.readTree(again.resolve(ResultFile.NAME).toFile()))
          .isEqualTo(ResultJson.MAPPER.readTree(run.file().toFile()));
    }
    assertThat(ReportPage.write(archive, root.resolve("page.html"))).startsWith("Wrong results");
  }

  @Test
  void aJobsSummaryStandsInForItsResult() throws IOException {
    StoredRun night = Archive.nights(root.resolve("nights")).runs().getFirst();
    Path bench = night.steps().getLast().file();
    Files.writeString(bench, " ".repeat((int) Files.size(bench)));

    assertThat(Archive.nights(root.resolve("nights")).runs()).startsWith(night);
    assertThat(night.steps().getLast().summary().part("ll").smallest().medianUs()).isPositive();
    assertThat(Pins.isPinned(night)).isTrue();
  }

  @Test
  void aKilledSweepResumesFromItsJournal() {
    Path killed = root.resolve("killed");
    Environment now =
        ResultFile.read(killed).environment().toBuilder()
            .variables(Map.of("OMPI_MCA_pml", "ob1"))
            .build();

    assertThat(ResultRecorder.resume(killed, "sweep", "sweep", now, Set.of()).finish().cases())
        .extracting(CaseResult::type, CaseResult::status)
        .containsExactly(
            tuple("half", Status.PASS), tuple("int32", Status.PASS), tuple("float", Status.ERROR));
  }
}

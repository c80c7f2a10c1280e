package dev.ranksum.report.history;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.data.Status;
import dev.ranksum.harness.Scratch;
import dev.ranksum.report.Environment;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.Samples;
import dev.ranksum.report.html.ReportPage;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

/** Which nights of one results directory the page's verdict rests on. */
class CurrentNightsTest {
  private static final Instant EVENING = Instant.parse("2025-03-01T22:00:00Z");

  /** How a night differs from the usual one. */
  enum Difference {
    NONE,
    PARTITION,
    HOSTS,
    GPU_MODEL,
    SETTINGS,
    SERIES
  }

  /** A night that begins some hours after the evening, and takes an hour and a half. */
  record Planned(Difference difference, int hour, Status outcome) {
    Instant started() {
      return EVENING.plus(Duration.ofHours(hour));
    }

    void save(Path directory) {
      Environment environment =
          Samples.twoRanks("ll")
              .hosts(List.of(difference == Difference.HOSTS ? "other" : "usual"))
              .gpus(
                  List.of(
                      new Environment.Gpu(
                          0, 0, difference == Difference.GPU_MODEL ? "A100" : "H100", "")))
              .variables(
                  Map.of(
                      "SLURM_JOB_ID", "" + hour,
                      "SLURM_JOB_PARTITION", difference == Difference.PARTITION ? "b" : "a",
                      "NCCL_ALGO", difference == Difference.SETTINGS ? "Tree" : "Ring"))
              .build();
      Samples.save(
          new RunResult(
              1,
              "nightly",
              Status.PASS,
              "" + started(),
              "" + started().plus(Duration.ofMinutes(90)),
              environment,
              List.of(),
              Map.of(Summary.SERIES, "" + (difference == Difference.SERIES)),
              List.of(),
              List.of(),
              null,
              List.of(Samples.sum("ll", 8).status(outcome).build())),
          directory);
    }
  }

  private static Archive archive(List<Planned> nights) {
    Path root = Scratch.directory();
    for (int i = 0; i < nights.size(); i++) {
      nights.get(i).save(root.resolve("night-" + i));
    }
    return Archive.scan(List.of(root));
  }

  private static String page(Planned... nights) {
    Path file = Scratch.directory().resolve("page.html");
    ReportPage.write(archive(List.of(nights)), file);
    return Samples.text(file);
  }

  @Provide
  Arbitrary<List<Planned>> nights() {
    Arbitrary<Integer> hour = Arbitraries.of(0, 0, 1, 2, 5, 13, 22, 1_000_000);
    Arbitrary<Status> outcome =
        Arbitraries.of(Status.PASS, Status.SLOW, Status.ERROR, Status.WRONG);
    return Combinators.combine(Arbitraries.of(Difference.class), hour, outcome)
        .as(Planned::new)
        .list()
        .ofMinSize(1)
        .ofMaxSize(6);
  }

  @Property(tries = 200)
  void withinADayOnlyALaterNightOfTheSameKindTakesANightsPlace(
      @ForAll("nights") List<Planned> nights) {
    Status expected =
        nights.stream()
            .filter(
                night ->
                    nights.stream()
                        .noneMatch(
                            later ->
                                later.difference == night.difference
                                    && later.hour >= night.hour + 2
                                    && later.hour < 24))
            .map(Planned::outcome)
            .reduce(Status.PASS, Status::worst);

    assertThat(archive(nights).current().stream().map(StoredRun::outcome).reduce(Status::worst))
        .contains(expected);
  }

  @Example
  void aFailureThatWasNotTestedAgainIsStillMentionedAfterItsDay() {
    assertThat(
            page(
                new Planned(Difference.HOSTS, 0, Status.WRONG),
                new Planned(Difference.NONE, 48, Status.PASS)))
        .contains(
            "<h1>Passed</h1>",
            "Not tested again since 2025-03-01 22:00 UTC: wrong (partition a, other,");
  }

  @Example
  void anotherHostsPassIsHistoryAndAnotherPartitionsIsNot() {
    Planned wrong = new Planned(Difference.NONE, 24, Status.WRONG);

    assertThat(page(new Planned(Difference.HOSTS, 0, Status.PASS), wrong))
        .contains("New; last passed");
    assertThat(page(new Planned(Difference.PARTITION, 0, Status.PASS), wrong))
        .contains("No earlier pass");
    assertThat(page(new Planned(Difference.NONE, 1_000_000, Status.PASS), wrong))
        .contains("<h1>Wrong results: ll</h1>", "stamped in the future");
  }
}

package dev.ranksum.report.compare;

import static dev.ranksum.report.Samples.bench;
import static dev.ranksum.report.Samples.sum;
import static dev.ranksum.report.Samples.timed;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.data.Status;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Environment;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.Samples;
import dev.ranksum.report.Timing;
import dev.ranksum.report.compare.ComparedCase.Kind;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.DoubleRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ComparisonTest {
  private static Comparison compare(RunResult base, RunResult next) {
    return new Comparison(List.of(base), List.of(next), Thresholds.DEFAULT);
  }

  private static Kind kind(double[] before, double[] after) {
    return compare(bench(timed("ll", 8, before)), bench(timed("ll", 8, after)))
        .findings()
        .getFirst()
        .kind();
  }

  private static double[] numbers(String text) {
    return Arrays.stream(text.split(" ")).mapToDouble(Double::parseDouble).toArray();
  }

  @ParameterizedTest
  @CsvSource({
    "100 100 100, 109 109 109, SAME",
    "100 100 100, 111 111 111, SLOWER",
    "100 100 100, 80 80 80, FASTER",
    "70 100 130, 90 120 150, NOISY",
    // One interrupted sample neither makes a slowdown nor excuses one.
    "99 100 101 100 100, 99 100 101 100 9000, SAME",
    "99 100 101 100 9000, 129 130 131 130 130, SLOWER",
    // However wide the scatter, samples that are all slower are a slowdown.
    "90 100 110, 130 300 900, SLOWER",
    "100, 115, SLOWER",
    "100, 85 115 145, NOISY"
  })
  void allowsForTheNoiseInTheSamples(String before, String after, Kind expected) {
    assertThat(kind(numbers(before), numbers(after))).isEqualTo(expected);
  }

  @Test
  void tenPercentOfScatterRarelyAlarmsAndRarelyHidesAHalf() {
    Random random = new Random(1);

    assertThat(slowerOfAThousand(random, 100)).isLessThanOrEqualTo(2);
    assertThat(slowerOfAThousand(random, 150)).isGreaterThan(950);
  }

  private static long slowerOfAThousand(Random random, double mean) {
    return IntStream.range(0, 1000)
        .filter(_ -> kind(scattered(random, 100), scattered(random, mean)) == Kind.SLOWER)
        .count();
  }

  private static double[] scattered(Random random, double mean) {
    return DoubleStream.generate(() -> random.nextGaussian(mean, 10)).limit(10).toArray();
  }

  @Property(tries = 200)
  void aRunNeverDiffersFromItself(
      @ForAll @Size(min = 1, max = 20) List<@DoubleRange(min = 0.01, max = 1e7) Double> samples) {
    double[] micros = samples.stream().mapToDouble(each -> each).toArray();

    assertThat(kind(micros, micros)).isEqualTo(Kind.SAME);
  }

  @Test
  void aGainAtOneSizeDoesNotPayForALossAtAnother() {
    Comparison comparison =
        compare(
            bench(timed("ll", 8, 10), timed("ll", 64, 1000)),
            bench(timed("ll", 8, 12), timed("ll", 64, 100)));

    assertThat(comparison.status().exitCode()).isEqualTo(5);
    assertThat(ComparisonTable.verdict(comparison)).isEqualTo("SLOW: 1 faster, 1 slower");
  }

  @Test
  void aCaseThatIsGoneOrNowRefusedIsLost() {
    CaseResult refused =
        sum("ll", 16).inPlace(false).method(Timing.LOOP).unsupported("too odd", false).build();

    Comparison comparison =
        compare(
            bench(timed("ll", 8, 1), timed("ll", 16, 1), timed("ll", 32, 1), timed("mpi", 8, 1)),
            bench(timed("ll", 8, 1), refused, timed("ll", 64, 1)));

    assertThat(comparison.findings())
        .extracting(ComparedCase::kind)
        .containsExactly(Kind.SAME, Kind.LOST, Kind.LOST, Kind.LOST);
    assertThat(comparison.status()).isEqualTo(Status.SLOW);
  }

  @Test
  void aSoakOfAnotherLengthIsNotLost() {
    CaseResult soak = CaseResult.of("ll").name("soak,cases=0..17").status(Status.PASS).build();

    assertThat(compare(bench(timed("ll", 8, 1), soak), bench(timed("ll", 8, 1))).status())
        .isEqualTo(Status.PASS);
  }

  @Test
  void neverMixesTimingMethods() {
    CaseResult graph = timed("ll", 8, 1).toBuilder().method(Timing.GRAPH_LOOP).build();

    assertThat(compare(bench(timed("ll", 8, 10)), bench(graph)).findings())
        .singleElement()
        .matches(finding -> finding.kind() == Kind.LOST && finding.text().contains("graph-loop"));
  }

  @Test
  void aNewRunThatFailedDoesNotPass() {
    CaseResult open = sum("ll", 16).build();

    assertThat(
            compare(bench(timed("ll", 8, 1)), bench(timed("ll", 8, 9), Samples.wrong("ll", 16)))
                .status())
        .isEqualTo(Status.WRONG);
    assertThat(compare(bench(timed("ll", 8, 1)), bench(timed("ll", 8, 1), open)).status())
        .isEqualTo(Status.INCOMPLETE);
  }

  @Test
  void pairsTwoBuildsOfALibraryAndSaysWhatDiffers() {
    Environment.Builder other =
        Samples.twoRanks().shape(4, 1).variables(Map.of("NCCL_ALGO", "Tree", "SLURM_JOB_ID", "9"));

    Comparison comparison =
        compare(build("nccl:/old", Samples.twoRanks()), build("nccl:/new", other));

    assertThat(comparison.status()).isEqualTo(Status.PASS);
    assertThat(comparison.warnings())
        .containsExactly(
            "back end nccl:/new is compared with nccl:/old",
            "ranks differs: 4, was 2",
            "nccl:/new sha256 differs: of nccl:/new, was of nccl:/old",
            "NCCL_ALGO differs: Tree, was not set");
  }

  private static RunResult build(String backend, Environment.Builder environment) {
    environment.backends(List.of(backend)).library(backend, Map.of("sha256", "of " + backend));
    return Samples.run(
        "bench", "2026-03-01T22:00:00Z", environment.build(), List.of(timed(backend, 8, 1, 1, 1)));
  }

  @ParameterizedTest
  @CsvSource({"0", "-1", "NaN", "Infinity"})
  void aBaseWithNoUsableTimeIsNotTheSameAsAnything(double micros) {
    Comparison comparison =
        compare(
            bench(timed("ll", 8, micros), timed("ll", 16, 1)),
            bench(timed("ll", 8, 5), timed("ll", 16, 1)));

    assertThat(ComparisonTable.verdict(comparison)).isEqualTo("ERROR: 1 same, 1 unjudged");
  }

  @Test
  void theVerdictSaysWhatWasNotCheckedOrHadNoBase() {
    CaseResult checked = timed("ll", 8, 1);
    RunResult unchecked = bench(checked.toBuilder().checked(0, 0).build());

    assertThat(ComparisonTable.verdict(compare(bench(checked), unchecked)))
        .isEqualTo("PASS: 1 same; the new side has 1 unchecked case");
    assertThat(ComparisonTable.verdict(compare(unchecked, bench(checked, timed("ll", 16, 1)))))
        .isEqualTo("PASS: 1 same; the base has no time for 1 case; the base has 1 unchecked case");
  }

  @Property(tries = 200)
  void aNewSidePassesOnlyIfItPassedByItself(@ForAll @Size(max = 3) List<Status> statuses) {
    CaseResult[] cases =
        statuses.stream()
            .map(status -> sum("ll", 8).status(status).build())
            .toArray(CaseResult[]::new);
    RunResult base = bench(sum("ll", 8).status(Status.PASS).build());

    assertThat(compare(base, bench(cases)).status() == Status.PASS)
        .isEqualTo(bench(cases).status() == Status.PASS);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "mixed,type=int32 | | PASS",
        "graph,type=float+half | | PASS",
        "types,type=half | | SLOW",
        "mixed,type=int32 | all_reduce | SLOW"
      })
  void anOlderSweepLosesOnlyTheCasesThatANewerOneHas(
      String gone, String collective, Status status) {
    CaseResult.Builder kept = CaseResult.of("ll").name("types,type=float").status(Status.PASS);
    CaseResult.Builder old = CaseResult.of("ll").name(gone).status(Status.PASS);
    RunResult base =
        Samples.run(
            "sweep",
            "2026-03-01T22:00:00Z",
            kept.build(),
            (collective == null ? old : old.collective(collective, null)).build());
    RunResult next =
        Samples.run("sweep", "2026-03-02T22:00:00Z", kept.collective("all_reduce", null).build());

    assertThat(new Comparison(List.of(base), List.of(next), Thresholds.DEFAULT).status())
        .isEqualTo(status);
  }
}

package dev.ranksum.scenario.doctor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.data.Status;
import dev.ranksum.job.Place;
import dev.ranksum.report.Environment;
import dev.ranksum.report.Failure;
import dev.ranksum.report.Link;
import dev.ranksum.report.LinkRoute;
import dev.ranksum.report.ReportFormat;
import dev.ranksum.report.ResultRecorder;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.compare.Comparison;
import dev.ranksum.report.compare.Thresholds;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Simulated jobs, from the rounds to the stored result. */
class LargeJobTest {
  private static final LinkReading CRAWL = LinkReading.timed(2, 1);

  private final FleetModel fleet = new FleetModel();
  private boolean allPairs;
  private int retestRounds = 32;

  @Test
  void sharedAdaptersAndPcieSwitchesAreNoSlowLinks() {
    fleet.crowded = node -> node % 4 == 0;
    RunResult result = run(64, 8);
    assertThat(result.status()).isEqualTo(Status.PASS);
    assertThat(result.links()).anyMatch(Link::unconfirmed);
    retestRounds = 64;
    assertThat(run(64, 8).links()).allMatch(link -> link.note() == null);
  }

  @Test
  void whatTheRoundsDoNotReachIsUnconfirmedAndSaidSo() {
    fleet.uplinks = 2;
    RunResult result = run(128, 1);
    assertThat(result.status()).isEqualTo(Status.PASS);
    assertThat(result.links()).anyMatch(Link::unconfirmed);
    assertThat(result.verdict()).contains("links between nodes are unconfirmed");
    retestRounds = 1000;
    assertThat(run(128, 1).links()).noneMatch(Link::unconfirmed);
  }

  @Test
  void aNodeAloneUnderItsSwitchIsNotBlamedForItsPartnersUplinks() {
    fleet.uplinks = 2;
    fleet.leafOf = node -> node % 50 == 7 ? 1000 + node : node / 16;
    assertThat(run(256, 1).status()).isEqualTo(Status.PASS);
  }

  @Test
  void realFaultsAreNamedAmidContention() {
    fleet.crowded = node -> node % 4 == 0;
    fleet.uplinks = 32;
    fleet.fault =
        (pair, healthy) ->
            pair.route() == LinkRoute.BETWEEN_NODES
                    && (touches(pair, Set.of(20, 99))
                        || pair.ends().stream().anyMatch(end -> end.jobRank() == 8 * 40 + 5)
                        || joins(pair, 3, 67))
                ? CRAWL
                : healthy;
    assertThat(culprits(run(128, 8)))
        .containsExactlyInAnyOrder(
            "node node-20",
            "node node-99",
            "rank 325 (node-40)",
            "the link between node-3 and node-67");
  }

  @Test
  void aPairThatTheDefaultLeavesOutIsOwnedUpToAndFoundWithAllPairs() {
    fleet.fault = (pair, healthy) -> joins(pair, 1, 2) ? CRAWL : healthy;
    RunResult sampled = run(32, 2);
    assertThat(sampled.status()).isEqualTo(Status.PASS);
    assertThat(sampled.verdict()).contains("only 80 pairs of 496", "--all-pairs");
    allPairs = true;
    RunResult whole = run(32, 2);
    assertThat(culprits(whole)).containsExactly("the link between node-1 and node-2");
    assertThat(whole.verdict()).doesNotContain("--all-pairs");
  }

  @Test
  void aHealthyNodeWhosePartnersAreAllBadIsClearedByAnother() {
    Set<Integer> bad = Set.of(1, 2, 4, 8, 16);
    fleet.fault =
        (pair, healthy) ->
            pair.route() == LinkRoute.BETWEEN_NODES && touches(pair, bad) ? CRAWL : healthy;
    assertThat(culprits(run(32, 1)))
        .containsExactlyInAnyOrderElementsOf(bad.stream().map(n -> "node node-" + n).toList());
  }

  @Test
  void sixteenThousandRanksWithManyBadNodesLeaveUnder20Megabytes(@TempDir Path out)
      throws IOException {
    fleet.fault =
        (pair, healthy) ->
            pair.route() == LinkRoute.BETWEEN_NODES
                    && (pair.low().node() % 21 == 0 || pair.high().node() % 21 == 0)
                ? CRAWL
                : healthy;
    List<Place> places = Allocations.even(2048, 8);
    ResultRecorder results =
        ResultRecorder.start(out, "doctor", environment(places), Set.of(ReportFormat.HTML));
    assertThat(culprits(run(places, results)))
        .hasSize(98)
        .allMatch(name -> Integer.parseInt(name.replace("node node-", "")) % 21 == 0);
    assertThat(fleet.rounds).isLessThanOrEqualTo(1 + 7 + 2 * 11 + 2 * retestRounds + 4);
    assertThat(Files.size(out.resolve("result.json")) + Files.size(ReportFormat.HTML.in(out)))
        .isLessThan(20_000_000);
    assertThat(
            Files.readString(ReportFormat.HTML.in(out))
                .replaceFirst("(?s).*Nodes, worst first.*?<th>node-(\\d+)</th>.*", "$1"))
        .satisfies(first -> assertThat(Integer.parseInt(first) % 21).isZero());
  }

  @Test
  void compareNamesTheNodeThatLostBandwidthThoughDoctorPassesIt() {
    RunResult base = run(16, 4);
    assertThat(slower(base, run(20, 4))).isEmpty();
    fleet.fault =
        (pair, healthy) ->
            pair.route() == LinkRoute.BETWEEN_NODES && touches(pair, Set.of(5, 18))
                ? LinkReading.timed(2.37, 30)
                : healthy;
    RunResult next = run(20, 4);
    assertThat(next.status()).isEqualTo(Status.PASS);
    assertThat(slower(base, next))
        .containsExactly("node-f links between nodes", "node-s links between nodes");
    fleet.fault =
        (pair, healthy) ->
            pair.route() == LinkRoute.IN_NODE
                ? LinkReading.timed(9, healthy.bandwidthGbs())
                : healthy;
    assertThat(slower(base, run(16, 4))).hasSize(16);
  }

  private static List<String> slower(RunResult base, RunResult next) {
    return new Comparison(List.of(base), List.of(next), Thresholds.DEFAULT)
        .findings().stream()
            .filter(one -> one.status() != Status.PASS)
            .map(one -> one.backend() + " " + one.title())
            .toList();
  }

  private static boolean touches(RankPair pair, Set<Integer> nodes) {
    return nodes.contains(pair.low().node()) || nodes.contains(pair.high().node());
  }

  private static boolean joins(RankPair pair, int low, int high) {
    return pair.low().node() == low && pair.high().node() == high;
  }

  private static List<String> culprits(RunResult result) {
    return result.cases().stream()
        .flatMap(each -> each.failures().stream())
        .map(Failure::diagnosis)
        .map(text -> text.replaceFirst(" is slow.*", ""))
        .toList();
  }

  private RunResult run(int nodes, int ranksEach) {
    List<Place> places = Allocations.even(nodes, ranksEach);
    return run(places, ResultRecorder.inMemory("doctor", environment(places)));
  }

  private RunResult run(List<Place> places, ResultRecorder results) {
    JobFacts allocation = Allocations.allocation(places, (_, _) -> {});
    PrintStream quiet = new PrintStream(OutputStream.nullOutputStream(), false, UTF_8);
    String hosts = String.join(":8,", allocation.hosts().keySet());
    DoctorLog log = new DoctorLog(results, quiet, "ranksum --host " + hosts + " doctor");
    log.allocation(allocation);
    new Doctor(new DoctorOptions(Duration.ZERO, 1, allPairs, retestRounds, null, null, null))
        .testLinks(allocation, new PairSchedule(places, allPairs), fleet::round, log);
    return results.finish();
  }

  private static Environment environment(List<Place> places) {
    String uuid = "GPU-" + new UUID(0, 0);
    return Environment.builder()
        .device("cuda")
        .shape(places.size(), places.getLast().node() + 1)
        .hosts(places.stream().map(Place::host).toList())
        .gpus(
            places.stream()
                .map(at -> new Environment.Gpu(at.jobRank(), 0, "NVIDIA H100 80GB HBM3", uuid))
                .toList())
        .build();
  }
}

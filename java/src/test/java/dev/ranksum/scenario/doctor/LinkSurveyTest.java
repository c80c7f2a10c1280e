package dev.ranksum.scenario.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.data.Status;
import dev.ranksum.job.Place;
import dev.ranksum.report.LinkRoute;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;

/** From simulated links, through the retests, to the culprit's name. */
class LinkSurveyTest {
  private static final DoctorOptions DEFAULTS =
      new DoctorOptions(Duration.ZERO, 1, false, 32, null, null, null);
  private static final LinkReading FAST = LinkReading.timed(2, 40);
  private static final LinkReading SLOW = LinkReading.timed(2, 10);
  private static final LinkReading CUT = LinkReading.failed(Status.HANG, "no answer");

  /** What a rank sees when it sends to another. */
  private interface Links extends BiFunction<Place, Place, LinkReading> {}

  @Test
  void evenLinksRaiseNothing() {
    assertThat(between((a, _) -> LinkReading.timed(2 + a.node(), 40 - 5 * a.node()), 2, 2, 2))
        .isEmpty();
  }

  @Test
  void aNodeThatIsSlowInOneDirectionIsNamedThoughMostLinksAreItsOwn() {
    assertThat(only(between((from, _) -> from.node() == 1 ? SLOW : FAST, 2, 2, 2), Status.SLOW))
        .startsWith("node node-b is slow: 10 GB/s out of rank 2 where others reach 40");
  }

  @Test
  void aCutBetweenTwoGoodNodesIsALink() {
    assertThat(
            only(between((a, b) -> a.node() + b.node() == 5 ? CUT : FAST, 2, 2, 2, 2), Status.HANG))
        .startsWith("the link between node-c and node-d is broken")
        .contains("Both ends pass with others");
  }

  @Test
  void aRetestWithAPartnerThatPassedTellsWhichEndIsSlow() {
    List<Concern> found = between((from, _) -> from.jobRank() == 6 ? SLOW : FAST, 4, 4);
    assertThat(only(found, Status.SLOW)).startsWith("rank 6 (node-b) is slow");
    assertThat(found.getFirst().rank()).isEqualTo(6);
  }

  @Test
  void twoNodesAloneAreHeldToTheFixedLimits() {
    assertThat(only(between((_, _) -> LinkReading.timed(30, 0.01), 2, 2), Status.SLOW))
        .startsWith("the link between node-a and node-b is slow: 0.01 GB/s, under the limit")
        .contains("third node");
    assertThat(only(between((_, _) -> LinkReading.timed(9000, 1), 1, 1), Status.SLOW))
        .contains("--max-latency");
  }

  @Test
  void aNetworkThatIsSlowEverywhereBlamesNoNode() {
    assertThat(only(between((_, _) -> LinkReading.timed(30, 0.01), 1, 1, 1), Status.SLOW))
        .startsWith("the whole network is slow");
  }

  @Test
  void aSlowMomentIsForgivenButChangedDataIsNot() {
    Set<Place> seen = new HashSet<>();
    assertThat(between((from, _) -> from.node() == 0 && seen.add(from) ? SLOW : FAST, 1, 1, 1))
        .isEmpty();
    seen.clear();
    LinkReading wrong = LinkReading.failed(Status.WRONG, "changed");
    Links once = (from, _) -> from.node() == 0 && seen.add(from) ? wrong : FAST;
    assertThat(only(between(once, 1, 1, 1), Status.WRONG)).contains("corrupts data");
  }

  @Test
  void inANodeARankALinkAndTheWholeNodeAreToldApart() {
    Links lagging =
        (a, b) -> a.jobRank() == 5 || b.jobRank() == 5 ? LinkReading.timed(9, 40) : FAST;
    assertThat(only(examine(LinkRoute.IN_NODE, lagging, 4, 4), Status.SLOW))
        .startsWith("rank 5 (node-b) is slow: a latency of 9 us where others have 2");
    Links oneCut = (a, b) -> a.jobRank() * b.jobRank() == 6 ? CUT : FAST;
    assertThat(only(examine(LinkRoute.IN_NODE, oneCut, 4), Status.HANG))
        .startsWith("the link between rank 2 (node-a) and rank 3 (node-a) is broken: no answer.");
    assertThat(
            only(
                examine(LinkRoute.IN_NODE, (a, _) -> a.node() == 1 ? SLOW : FAST, 4, 4),
                Status.SLOW))
        .startsWith("node node-b is slow");
  }

  @Test
  void pcieIsNotMeasuredAgainstNvlink() {
    Links bridged = (a, b) -> a.jobRank() + b.jobRank() == 1 ? FAST : SLOW;
    assertThat(examine(LinkRoute.IN_NODE, bridged, 3)).isEmpty();
  }

  @Test
  void aSlowLinkToHostMemoryIsItsRanks() {
    assertThat(
            only(
                examine(LinkRoute.TO_HOST, (a, _) -> a.jobRank() == 2 ? SLOW : FAST, 4),
                Status.SLOW))
        .startsWith("rank 2 (node-a) is slow")
        .contains("PCIe");
  }

  @Test
  void ranksOnOneGpuAreJudgedOnlyByLimitsThatTheUserGives() {
    JobFacts shared =
        Allocations.allocation(Allocations.places(2), (_, draft) -> draft.uuid = "GPU-0");
    Links timeSliced = (_, _) -> LinkReading.timed(8000, 1);
    assertThat(examine(DEFAULTS, shared, LinkRoute.IN_NODE, timeSliced)).isEmpty();
    DoctorOptions strict = new DoctorOptions(Duration.ZERO, 1, false, 32, null, 100.0, null);
    assertThat(examine(strict, shared, LinkRoute.IN_NODE, timeSliced)).hasSize(1);
  }

  private static String only(List<Concern> concerns, Status status) {
    assertThat(concerns).singleElement().extracting(Concern::status).isEqualTo(status);
    return concerns.getFirst().text();
  }

  private static List<Concern> between(Links links, int... ranksByNode) {
    return examine(LinkRoute.BETWEEN_NODES, links, ranksByNode);
  }

  private static List<Concern> examine(LinkRoute route, Links links, int... ranksByNode) {
    return examine(
        DEFAULTS,
        Allocations.allocation(Allocations.places(ranksByNode), (_, _) -> {}),
        route,
        links);
  }

  private static List<Concern> examine(
      DoctorOptions options, JobFacts allocation, LinkRoute route, Links links) {
    LinkSurvey survey =
        new LinkSurvey(
            options, allocation, round -> round.stream().map(p -> measure(p, links)).toList());
    survey.run(new PairSchedule(allocation.places(), false).pairs(route));
    return CulpritFinder.of(route, survey.verdicts(), allocation.places());
  }

  private static PairMeasurement measure(RankPair pair, Links links) {
    return new PairMeasurement(
        pair, links.apply(pair.low(), pair.high()), links.apply(pair.high(), pair.low()));
  }
}

package dev.ranksum.scenario.doctor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ranksum.job.Place;
import dev.ranksum.report.LinkRoute;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PairScheduleTest {
  @ParameterizedTest
  @ValueSource(ints = {2, 3, 4, 7, 8, 16})
  void everyPairOfANodeMeetsOnceInTheFewestRounds(int ranks) {
    List<RankPair> pairs =
        new PairSchedule(Allocations.places(ranks, ranks), false).pairs(LinkRoute.IN_NODE);
    assertThat(pairs).doesNotHaveDuplicates().hasSize(ranks * (ranks - 1));
    assertThat(pairs).allMatch(pair -> pair.route() == LinkRoute.IN_NODE);
    assertThat(PairSchedule.rounds(pairs))
        .hasSize(ranks - 1 + ranks % 2)
        .allSatisfy(PairScheduleTest::assertDisjoint);
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3, 5, 64})
  void everyPairOfNodesMeetsOnEveryRail(int nodes) {
    List<Place> places = Allocations.places(IntStream.generate(() -> 8).limit(nodes).toArray());
    List<RankPair> pairs = new PairSchedule(places, nodes > 8).pairs(LinkRoute.BETWEEN_NODES);
    assertThat(pairs).doesNotHaveDuplicates().hasSize(4 * nodes * (nodes - 1));
    assertThat(pairs).allMatch(pair -> pair.low().localRank() == pair.high().localRank());
    assertThat(PairSchedule.rounds(pairs))
        .hasSize(nodes - 1 + nodes % 2)
        .allSatisfy(PairScheduleTest::assertDisjoint);
  }

  @Test
  void noRankOfUnequalNodesIsLeftOut() {
    List<Place> places = Allocations.places(3, 1);
    List<RankPair> pairs = new PairSchedule(places, false).pairs(LinkRoute.BETWEEN_NODES);
    assertThat(pairs.stream().flatMap(pair -> pair.ends().stream())).containsAll(places);
    assertThat(PairSchedule.rounds(pairs)).allSatisfy(PairScheduleTest::assertDisjoint);
  }

  @Test
  void byDefaultEveryRankHasThreePartnersInRoundsThatGrowAsLogN() {
    for (int nodes : IntStream.concat(IntStream.range(9, 70), IntStream.of(1025, 1026)).toArray()) {
      List<Place> places = Allocations.even(nodes, 2);
      PairSchedule schedule = new PairSchedule(places, false);
      List<RankPair> pairs = schedule.pairs(LinkRoute.BETWEEN_NODES);
      int[] partners = new int[places.size()];
      Set.copyOf(pairs).forEach(pair -> pair.ends().forEach(end -> partners[end.jobRank()]++));
      assertThat(IntStream.of(partners).min().orElseThrow()).isGreaterThanOrEqualTo(3);
      int log = Integer.SIZE - Integer.numberOfLeadingZeros(nodes - 1);
      assertThat(PairSchedule.rounds(pairs)).as("%s nodes", nodes).hasSizeBetween(log, log + 2);
      assertThat(schedule.gap()).isPresent();
    }
    assertThat(new PairSchedule(Allocations.even(8, 2), false).gap()).isEmpty();
  }

  @Test
  void allPairsOfTooManyNodesAreRefusedAtOnce() {
    assertThat(new PairSchedule(Allocations.even(512, 8), true).gap()).isEmpty();
    assertThatThrownBy(() -> new PairSchedule(Allocations.even(513, 8), true))
        .hasMessageContaining("--all-pairs: this job has 1,050,624 links");
  }

  private static void assertDisjoint(List<RankPair> round) {
    assertThat(round.stream().flatMap(pair -> pair.ends().stream())).doesNotHaveDuplicates();
  }
}

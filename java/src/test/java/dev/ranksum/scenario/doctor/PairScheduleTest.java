package dev.ranksum.scenario.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.job.Place;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PairScheduleTest {
  @ParameterizedTest
  @ValueSource(ints = {2, 3, 4, 7, 8, 16})
  void everyPairOfANodeMeetsOnceInTheFewestRounds(int ranks) {
    List<RankPair> pairs = PairSchedule.pairs(Allocations.places(ranks, ranks), Route.IN_NODE);
    assertThat(pairs).doesNotHaveDuplicates().hasSize(ranks * (ranks - 1));
    assertThat(pairs).allMatch(pair -> pair.route() == Route.IN_NODE);
    assertThat(PairSchedule.rounds(pairs))
        .hasSize(ranks - 1 + ranks % 2)
        .allSatisfy(PairScheduleTest::assertDisjoint);
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3, 5, 64})
  void everyPairOfNodesMeetsOnEveryRail(int nodes) {
    List<Place> places = Allocations.places(IntStream.generate(() -> 8).limit(nodes).toArray());
    List<RankPair> pairs = PairSchedule.pairs(places, Route.BETWEEN_NODES);
    assertThat(pairs).doesNotHaveDuplicates().hasSize(4 * nodes * (nodes - 1));
    assertThat(pairs).allMatch(pair -> pair.low().localRank() == pair.high().localRank());
    assertThat(PairSchedule.rounds(pairs))
        .hasSize(nodes - 1 + nodes % 2)
        .allSatisfy(PairScheduleTest::assertDisjoint);
  }

  @Test
  void noRankOfUnequalNodesIsLeftOut() {
    List<Place> places = Allocations.places(3, 1);
    List<RankPair> pairs = PairSchedule.pairs(places, Route.BETWEEN_NODES);
    assertThat(pairs.stream().flatMap(pair -> pair.ends().stream())).containsAll(places);
    assertThat(PairSchedule.rounds(pairs)).allSatisfy(PairScheduleTest::assertDisjoint);
  }

  @Test
  void aQuietRoundHasOnePairOnANode() {
    List<RankPair> pairs = PairSchedule.pairs(Allocations.places(4, 4), Route.IN_NODE);
    assertThat(PairSchedule.quietRounds(pairs))
        .hasSize(6)
        .allSatisfy(round -> assertThat(round).extracting(p -> p.low().node()).containsOnly(0, 1));
  }

  private static void assertDisjoint(List<RankPair> round) {
    assertThat(round.stream().flatMap(pair -> pair.ends().stream())).doesNotHaveDuplicates();
  }
}

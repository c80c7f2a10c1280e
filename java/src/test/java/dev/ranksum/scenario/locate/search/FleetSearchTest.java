package dev.ranksum.scenario.locate.search;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.data.Status;
import dev.ranksum.scenario.locate.search.FleetFault.Reach;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Properties of the search on drawn fleets. Naming is a statistical test, so the draws are seeded;
 * {@code -Dfleets=100} draws a hundred times as many, and counts those that break a property.
 */
class FleetSearchTest {
  private static final int TIMES = Integer.getInteger("fleets", 1);

  /** Both ends, then sizes spread evenly over the logarithm. */
  private static void forFleets(int count, int least, int most, Consumer<SimulatedFleet> property) {
    Random random = new Random(count * 31L + most);
    List<String> broken = new ArrayList<>();
    for (int i = 0; i < count * TIMES; i++) {
      double place = i < 2 ? i : random.nextDouble();
      int size = (int) Math.round(least * Math.pow((double) most / least, place));
      long seed = random.nextLong();
      SimulatedFleet fleet = new SimulatedFleet(size, seed);
      try {
        property.accept(fleet);
      } catch (AssertionError e) {
        String why = e.getMessage().replaceAll("\\s+", " ");
        broken.add(
            "%n%s nodes, seed %s, topology %s, %s rounds, %s: %.160s"
                .formatted(size, seed, fleet.topologyKnown, fleet.rounds, fleet.reaches(), why));
      }
    }
    assertThat(broken.size())
        .withFailMessage(
            "%s of %s: %s", broken.size(), count * TIMES, broken.stream().limit(8).toList())
        .isZero();
  }

  @Test
  void aHealthyFleetPassesInThreeRounds() {
    forFleets(
        30,
        2,
        4096,
        fleet -> {
          fleet.leaf = 2 << fleet.random.nextInt(5);
          fleet.run();
          assertThat(fleet.search.faults()).isEmpty();
          assertThat(fleet.search.passed()).hasSize(fleet.size);
          assertThat(fleet.rounds).isLessThanOrEqualTo(3);
          assertThat(fleet.jobs.getLast().nodes()).hasSize(fleet.size);
        });
  }

  @Test
  void mixedModelsAndSizesAreComparedWithTheirLike() {
    forFleets(
        10,
        32,
        512,
        fleet -> {
          fleet.model = node -> node % 32 < 12 ? "A100" : "H100";
          fleet.ranks = node -> node < fleet.size - 3 ? 8 : 4;
          fleet.breakNode(20, Status.SLOW, true, 1);
          fleet.run();
          assertThat(fleet.nodes(Reach.NODE)).containsExactly(20);
          assertThat(fleet.search.passed()).hasSize(fleet.size - 1);
          assertThat(fleet.jobs)
              .allMatch(
                  job -> job.nodes().stream().map(fleet.ranks::apply).distinct().count() == 1);
        });
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aBadNodeWithARankCountOfItsOwnNeitherPassesNorBlamesTheLibrary(boolean badAlone) {
    SimulatedFleet fleet = new SimulatedFleet(64, 1);
    fleet.ranks = node -> node == 5 ? 7 : 8;
    fleet.breakNode(5, Status.WRONG, badAlone, 1);
    assertThat(fleet.run().search.passed()).hasSize(63).doesNotContain(5);
    assertThat(fleet.reaches()).isEqualTo(badAlone ? List.of(Reach.SUSPECT) : List.of());
    assertThat(fleet.rounds).isEqualTo(3);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void noNodeIsNamedForTheLibraryOfARareModel(int rare) {
    SimulatedFleet fleet = new SimulatedFleet(64, 1);
    fleet.model = node -> node < rare ? "A100" : "H100";
    fleet.plant(nodes -> nodes.stream().anyMatch(node -> node < rare), Status.WRONG, 1);
    assertThat(fleet.run().nodes(Reach.NODE)).isEmpty();
    assertThat(fleet.nodes(Reach.SUSPECT)).hasSize(rare);
    assertThat(fleet.search.passed()).hasSize(64 - rare);
  }

  @Test
  void aNodeOfARareModelIsNamedIfItsLikePasses() {
    SimulatedFleet fleet = new SimulatedFleet(64, 1);
    fleet.model = node -> node < 2 ? "A100" : "H100";
    fleet.breakNode(1, Status.WRONG, true, 1);
    assertThat(fleet.run().nodes(Reach.NODE)).containsExactly(1);
  }

  /** A {@code leaf} of 0 is a fleet with no topology. */
  @ParameterizedTest
  @ValueSource(ints = {0, 16, 32})
  void fivePercentOfAThousandNodesAreNamedInEightRounds(int leaf) {
    forThousandNodes(leaf, fleet -> namesJust(fleet, fleet.pick(51), _ -> true, 8, _ -> 8));
  }

  /**
   * Seven rounds of pairs cannot always do for that: a switch that fails half its jobs gives a node
   * seven bad ones, and its only sound neighbour seven good ones, once in 2^14.
   */
  @ParameterizedTest
  @ValueSource(ints = {3, 1})
  void switchesOfFourTakeEightRoundsUnlessABadAdapterHasBadNeighbours(int leastSound) {
    forThousandNodes(
        4,
        fleet -> {
          List<Integer> bad = fleet.pick(51);
          namesJust(
              fleet,
              bad,
              node -> fleet.soundNeighbours(node, bad) >= leastSound,
              8,
              node ->
                  switch (fleet.soundNeighbours(node, bad)) {
                    case 3 -> 8;
                    case 2 -> 9;
                    default -> 13;
                  });
        });
  }

  private static void forThousandNodes(int leaf, Consumer<SimulatedFleet> property) {
    forFleets(
        1,
        1024,
        1024,
        fleet -> {
          fleet.topologyKnown = leaf > 0;
          fleet.leaf = leaf > 0 ? leaf : fleet.leaf;
          property.accept(fleet);
        });
  }

  @ParameterizedTest
  @CsvSource({"2, 8", "3, 13"})
  void badAdaptersThatShareASwitchOfFourAreNamed(int count, int rounds) {
    SimulatedFleet fleet = new SimulatedFleet(128, 1);
    fleet.topologyKnown = true;
    fleet.leaf = 4;
    List<Integer> bad = IntStream.range(8, 8 + count).boxed().toList();
    bad.forEach(node -> fleet.breakNode(node, Status.WRONG, false, 1));
    assertThat(fleet.run().nodes(Reach.NODE)).containsExactlyElementsOf(bad);
    assertThat(fleet.rounds).isLessThanOrEqualTo(rounds);
  }

  @Test
  void aBadAdapterWithNoSoundNodeUnderItsSwitchIsSoonLeftSuspect() {
    SimulatedFleet fleet = new SimulatedFleet(64, 1);
    fleet.topologyKnown = true;
    fleet.leaf = 2;
    fleet.breakNode(6, Status.WRONG, true, 1);
    fleet.breakNode(7, Status.WRONG, false, 1);
    assertThat(fleet.run().nodes(Reach.NODE)).containsExactly(6);
    assertThat(fleet.nodes(Reach.SUSPECT)).containsExactly(7);
    assertThat(fleet.rounds).isLessThanOrEqualTo(13);
  }

  @Test
  void badNodesAreNamedAtAnySize() {
    forFleets(6, 64, 4096, fleet -> namesAtMost(fleet, fleet.size / 20, 10));
    forFleets(60, 4, 64, fleet -> namesAtMost(fleet, fleet.size / 4, 20));
  }

  @Test
  void namingABadAdapterUndoesNoProofOfASlowNode() {
    SimulatedFleet fleet = new SimulatedFleet(8, 1);
    fleet.breakNode(0, Status.ERROR, false, 1);
    fleet.breakNode(6, Status.SLOW, true, 1);
    assertThat(fleet.run().nodes(Reach.NODE)).containsExactly(0, 6);
    assertThat(fleet.rounds).isLessThanOrEqualTo(20);
  }

  private static void namesAtMost(SimulatedFleet fleet, int most, int rounds) {
    List<Integer> bad = fleet.pick(1 + fleet.random.nextInt(most));
    // The last switch may have too few nodes to tell its own fault from an adapter's.
    int whole = fleet.topologyKnown ? fleet.size / fleet.leaf * fleet.leaf : fleet.size;
    // Four or five nodes make two pairs, so a round at best doubles the odds on a bad adapter.
    namesJust(fleet, bad, node -> node < whole, rounds, _ -> fleet.size < 6 ? 27 : rounds);
  }

  /**
   * Breaks the nodes in any way. Of those that may be, half are bad only in their adapter, which
   * may raise the limit on the rounds.
   */
  private static void namesJust(
      SimulatedFleet fleet,
      List<Integer> bad,
      IntPredicate mayBeAdapter,
      int rounds,
      IntUnaryOperator roundsForAdapter) {
    Map<Integer, Status> ways = new HashMap<>();
    int limit = rounds;
    for (int node : bad) {
      boolean adapter = mayBeAdapter.test(node) && fleet.random.nextBoolean();
      ways.put(node, fleet.anyWay());
      fleet.breakNode(node, ways.get(node), !adapter, 1);
      limit = adapter ? Math.max(limit, roundsForAdapter.applyAsInt(node)) : limit;
    }
    fleet.run();
    assertThat(fleet.nodes(Reach.NODE)).isEqualTo(ways.keySet());
    assertThat(fleet.search.faults())
        .allMatch(fault -> fault.status() == ways.get(fault.nodes().getFirst()));
    assertThat(fleet.search.passed())
        .hasSize(fleet.size - bad.size())
        .doesNotContainAnyElementsOf(bad);
    assertThat(fleet.rounds).isLessThanOrEqualTo(limit);
  }

  @Test
  void theSmallestFleetsAreSearchedAlone() {
    forFleets(
        15,
        2,
        3,
        fleet -> {
          int bad = fleet.pick(1).getFirst();
          Status way = fleet.anyWay();
          fleet.breakNode(
              bad, way, fleet.size == 2 || way == Status.SLOW || fleet.random.nextBoolean(), 1);
          assertThat(fleet.run().nodes(Reach.NODE)).containsExactly(bad);
          assertThat(fleet.search.passed()).hasSize(fleet.size - 1);
        });
  }

  @Test
  void mostNodesMayBeBad() {
    forFleets(
        10,
        8,
        64,
        fleet -> {
          List<Integer> bad = fleet.pick(fleet.size * 5 / 8);
          bad.forEach(node -> fleet.breakNode(node, fleet.anyFailure(), true, 1));
          assertThat(fleet.run().nodes(Reach.NODE)).isEqualTo(Set.copyOf(bad));
          assertThat(fleet.search.passed()).hasSize(fleet.size - bad.size());
        });
  }

  @Test
  void aNodeThatComesAndGoesIsSuspectUntilItIsNamed() {
    int[] seenAndNamed = new int[2];
    forFleets(
        20,
        2,
        512,
        fleet -> {
          List<Integer> bad = fleet.pick(1 + fleet.size / 50);
          double chance = 0.3 + 0.6 * fleet.random.nextDouble();
          bad.forEach(node -> fleet.breakNode(node, fleet.anyFailure(), true, chance));
          Set<Integer> named = fleet.run().nodes(Reach.NODE);
          assertThat(bad).containsAll(named);
          for (int node : bad) {
            if (fleet.jobs.stream()
                .anyMatch(
                    job ->
                        job.failed()
                            && job.nodes().size() <= 2
                            && job.nodes().stream()
                                .filter(bad::contains)
                                .toList()
                                .equals(List.of(node)))) {
              assertThat(fleet.search.passed()).doesNotContain(node);
              seenAndNamed[0]++;
              seenAndNamed[1] += named.contains(node) ? 1 : 0;
            }
          }
        });
    assertThat(seenAndNamed[1]).isGreaterThan(seenAndNamed[0] * 2 / 3);
  }

  @Test
  void aBadPairIsReportedAsThat() {
    forFleets(
        15,
        2,
        1024,
        fleet -> {
          List<Integer> pair = fleet.pick(2);
          fleet.plant(nodes -> nodes.containsAll(pair), fleet.anyFailure(), 1);
          assertThat(fleet.run().reaches()).containsExactly(Reach.PAIR);
          assertThat(fleet.nodes(Reach.PAIR)).isEqualTo(Set.copyOf(pair));
        });
  }

  @Test
  void aBadSwitchIsReportedAsThat() {
    forFleets(
        15,
        64,
        1024,
        fleet -> {
          fleet.topologyKnown = true;
          int number = fleet.random.nextInt(fleet.size / fleet.leaf);
          fleet.breakSwitch(number, fleet.random.nextBoolean(), fleet.anyWay(), 1);
          assertThat(fleet.run().reaches()).containsExactly(Reach.SWITCH);
          assertThat(fleet.nodes(Reach.SWITCH))
              .hasSize(fleet.leaf)
              .allMatch(node -> node / fleet.leaf == number);
        });
  }

  @Test
  void noNodeIsNamedForItsSwitch() {
    forFleets(
        20,
        8,
        256,
        fleet -> {
          fleet.leaf = 2 << fleet.random.nextInt(fleet.size < 32 ? 2 : 4);
          // Without the topology, a dead switch looks just like dead adapters.
          boolean uplink = !fleet.topologyKnown || fleet.random.nextBoolean();
          double chance =
              !fleet.topologyKnown || fleet.random.nextBoolean() ? 1 : fleet.random.nextDouble();
          fleet.breakSwitch(
              fleet.random.nextInt(fleet.size / fleet.leaf), uplink, fleet.anyWay(), chance);
          assertThat(fleet.run().nodes(Reach.NODE)).isEmpty();
        });
  }

  /** Its neighbours pass across the switches, so only its jobs inside its own clear it. */
  @Test
  void noNodeIsNamedForABadCableOnTheRouteToIt() {
    SimulatedFleet fleet = new SimulatedFleet(64, 1);
    fleet.topologyKnown = true;
    fleet.leaf = 4;
    fleet.plant(
        nodes -> nodes.contains(9) && nodes.stream().anyMatch(node -> node / 4 != 2),
        Status.WRONG,
        1);
    assertThat(fleet.run(16).nodes(Reach.NODE)).isEmpty();
  }

  @Test
  void aFaultOfEveryNodeIsTheLibrarys() {
    forFleets(
        15,
        3,
        4096,
        fleet -> {
          int least = 1 + fleet.random.nextInt(2);
          fleet.plant(nodes -> nodes.size() >= least, fleet.anyFailure(), 1);
          assertThat(fleet.run().reaches()).containsExactly(Reach.LIBRARY);
          assertThat(fleet.search.passed()).isEmpty();
        });
  }

  @Test
  void noNodeIsNamedForALibraryThatFailsAtRandom() {
    forFleets(
        30,
        2,
        128,
        fleet -> {
          double chance = fleet.random.nextDouble();
          fleet.plant(_ -> true, fleet.anyFailure(), chance);
          assertThat(fleet.run().nodes(Reach.NODE)).isEmpty();
          if (fleet.size >= 16 && chance > 0.3) {
            assertThat(fleet.reaches()).contains(Reach.LIBRARY);
          }
        });
  }

  /** Here luck does name some, so the bound can be seen to hold. */
  @Test
  void aLibraryWhoseRateChangesByTheRoundGetsNodesNamedNoMoreOftenThanTheRiskAllows() {
    int[] named = new int[1];
    forFleets(
        100,
        2,
        8,
        fleet -> {
          fleet.risk = 0.1;
          double chance = fleet.random.nextDouble();
          fleet.plant(_ -> fleet.rounds % 3 != 0, Status.WRONG, chance);
          named[0] += fleet.run(12).nodes(Reach.NODE).isEmpty() ? 0 : 1;
        });
    assertThat(named[0]).isLessThanOrEqualTo(10 * TIMES);
  }

  @Test
  void noNodeIsNamedForOneModelsLibraryOrForAnOutage() {
    forFleets(
        10,
        16,
        128,
        fleet -> {
          if (fleet.random.nextBoolean()) {
            fleet.model = node -> node < 6 ? "A100" : "H100";
            fleet.plant(
                nodes -> nodes.stream().anyMatch(node -> node < 6),
                Status.WRONG,
                Math.min(1, 1.5 * fleet.random.nextDouble()));
          } else {
            fleet.plant(nodes -> fleet.rounds > 1 || nodes.contains(3), Status.ERROR, 1);
          }
          assertThat(fleet.run().nodes(Reach.NODE)).isEmpty();
        });
  }

  @Test
  void noNodeIsNamedForNoise() {
    forFleets(
        30,
        2,
        1024,
        fleet -> {
          fleet.jitter = 0.15 * fleet.random.nextDouble();
          fleet.plant(_ -> true, Status.SLOW, 0.1 * fleet.random.nextDouble());
          assertThat(fleet.run().search.faults()).isEmpty();
          assertThat(fleet.search.passed()).hasSize(fleet.size);
        });
  }

  @Test
  void aFaultOnlyAtScaleIsReportedAsThat() {
    forFleets(
        10,
        3,
        4096,
        fleet -> {
          int least =
              fleet.random.nextBoolean() ? fleet.size : fleet.random.nextInt(3, fleet.size + 1);
          fleet.plant(nodes -> nodes.size() >= least, fleet.anyFailure(), 1);
          assertThat(fleet.run().reaches()).containsExactly(Reach.SCALE);
          assertThat(fleet.nodes(Reach.SCALE).size()).isBetween(least, 2 * least);
        });
  }

  @Test
  void aSearchCutShortPassesNoBadOrUntestedNode() {
    forFleets(
        30,
        2,
        256,
        fleet -> {
          List<Integer> bad = fleet.pick(1 + fleet.size / 10);
          bad.forEach(
              node -> fleet.breakNode(node, fleet.anyFailure(), fleet.random.nextBoolean(), 1));
          fleet.run(fleet.random.nextInt(5));
          Set<Integer> tested =
              fleet.jobs.stream().flatMap(job -> job.nodes().stream()).collect(Collectors.toSet());
          assertThat(tested).containsAll(fleet.search.passed());
          assertThat(fleet.search.passed()).noneMatch(bad::contains);
          assertThat(bad).containsAll(fleet.nodes(Reach.NODE));
        });
  }

  @Test
  void withNoTimeLeftOnlyTheLargeJobIsStillRun() {
    SimulatedFleet fleet = new SimulatedFleet(8, 1);
    fleet.breakNode(5, Status.WRONG, true, 1);
    assertThat(fleet.run(2).search.nextRound(false))
        .singleElement()
        .satisfies(job -> assertThat(job).hasSize(7).doesNotContain(5));
    assertThat(fleet.nodes(Reach.SUSPECT)).containsExactly(5);
  }
}

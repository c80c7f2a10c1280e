package dev.ranksum.scenario.doctor;

import dev.ranksum.job.Place;
import dev.ranksum.report.LinkRoute;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.BiFunction;
import java.util.function.IntPredicate;
import java.util.function.IntUnaryOperator;

/** Links whose pairs share adapters, PCIe switches and uplinks with the others of their round. */
final class FleetModel {
  private static final double GBS = 48;

  /** Nodes with one adapter and one PCIe switch for every four GPUs. */
  IntPredicate crowded = _ -> false;

  IntUnaryOperator leafOf = node -> node / 16;

  /** How many pairs a leaf switch's uplinks carry at full speed. */
  double uplinks = Double.POSITIVE_INFINITY;

  /** Changes what a healthy pair would see. */
  BiFunction<RankPair, LinkReading, LinkReading> fault = (_, healthy) -> healthy;

  int rounds;
  private final SplittableRandom noise = new SplittableRandom(1);

  private record Shared(char kind, int number, double pairs) {}

  List<PairMeasurement> round(List<RankPair> pairs) {
    rounds++;
    Map<Shared, Integer> users = new HashMap<>();
    pairs.forEach(pair -> uses(pair).forEach(part -> users.merge(part, 1, Integer::sum)));
    List<PairMeasurement> measured = new ArrayList<>();
    for (RankPair pair : pairs) {
      double load = 1;
      for (Shared part : uses(pair)) {
        load = Math.max(load, users.get(part) / part.pairs());
      }
      LinkReading seen =
          fault.apply(pair, LinkReading.timed(2.37, GBS / load * noise.nextDouble(0.85, 1)));
      measured.add(new PairMeasurement(pair, seen, seen));
    }
    return measured;
  }

  private List<Shared> uses(RankPair pair) {
    List<Shared> parts = new ArrayList<>();
    boolean leavesLeaf =
        leafOf.applyAsInt(pair.low().node()) != leafOf.applyAsInt(pair.high().node());
    for (Place end : pair.route() == LinkRoute.TO_HOST ? List.of(pair.low()) : pair.ends()) {
      if (crowded.test(end.node())) {
        int group = end.jobRank() - end.localRank() % 4;
        parts.add(new Shared('p', group, pair.route() == LinkRoute.IN_NODE ? 2 : 1));
      }
      if (leavesLeaf) {
        parts.add(new Shared('u', leafOf.applyAsInt(end.node()), uplinks));
      }
    }
    return parts;
  }
}

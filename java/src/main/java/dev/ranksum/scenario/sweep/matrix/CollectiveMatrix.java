package dev.ranksum.scenario.sweep.matrix;

import static dev.ranksum.data.Sizes.KIB;
import static dev.ranksum.data.Sizes.MIB;
import static dev.ranksum.scenario.sweep.cases.Places.IN;
import static dev.ranksum.scenario.sweep.cases.Places.OUT;

import dev.ranksum.call.Collective;
import dev.ranksum.scenario.sweep.cases.Axis;
import dev.ranksum.scenario.sweep.cases.Case;
import dev.ranksum.scenario.sweep.cases.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The cases of collectives other than all-reduce: every kind, in fewer sizes, and then all of them
 * mixed on one communicator.
 */
final class CollectiveMatrix {
  private static final int RANDOM_CASES = 12;
  private static final int MOST_ROOTS = 16;

  /** Counts up to this are about tails and edges, and stay as they are. */
  private static final long SHORT_COUNT = 1100;

  private CollectiveMatrix() {}

  static List<Case> quick(CaseSpace space, Target target) {
    Case main = space.main();
    IssueOrderCases schedules = new IssueOrderCases(space);
    List<Case> cases = new ArrayList<>(schedules.brief());
    cases.add(ShapeCases.everyCount(main, 0, 68).places(OUT, IN).batch(6));
    cases.add(space.mixedTypes().as(Kind.COUNTS).counts(0, 1, 2, 7, 17).batch(10));
    cases.add(ShapeCases.alignments(main).batch(8));
    cases.add(
        space
            .mixedTypes()
            .as(Kind.ALIGNMENT)
            .counts(67)
            .with(Axis.PLACE, CaseSpace.PLACES)
            .batch(10));
    cases.add(ShapeCases.skewed(main));
    cases.add(ShapeCases.aroundPowersOfTwo(main, 256, 256 * KIB));
    cases.add(ShapeCases.spread(main, KIB, MIB, 1.3));
    cases.add(ShapeCases.above(space.mixedTypes(), 256 * KIB, OUT));
    cases.add(ShapeCases.hardValues(main, MIB));
    cases.add(ShapeCases.round(main, 4 * MIB, IN));
    cases.add(ShapeCases.above(main, 17 * MIB, OUT));
    cases.addAll(schedules.combined());
    cases.add(main.as(Kind.TRAIN).counts(10).calls(320).batch(32));
    cases.add(IssueOrderCases.revisits(main, 255));
    cases.addAll(random(space));
    if (target.hasFlags()) {
      cases.addAll(schedules.flags());
    }
    List<Case> sized =
        new ArrayList<>(cases.stream().map(one -> split(one, space.ranks())).toList());
    ShapeCases.boundaries(main, target).stream()
        .filter(at -> at.largestBytes() * at.mostParts(space.ranks()) <= MIB)
        .forEach(sized::add);
    return withRoots(sized, space);
  }

  /** As deep as all-reduce's. */
  static List<Case> nightly(CaseSpace space, Target target) {
    List<Case> deep = new ArrayList<>(QuickMatrix.cases(List.of(space), target));
    deep.addAll(ShapeCases.ladder(space.main(), 2 * MIB, 320 * MIB, 1.5));
    deep.addAll(NightlyMatrix.huge(space));
    List<Case> cases = new ArrayList<>(quick(space, target));
    cases.addAll(withRoots(deep.stream().map(one -> split(one, space.ranks())).toList(), space));
    return cases;
  }

  /**
   * Trains, groups and graphs whose collective changes from call to call, as in a training step.
   */
  static List<Case> mixed(CaseSpace space, Target target) {
    IssueOrderCases schedules = new IssueOrderCases(space);
    List<Case> cases = new ArrayList<>(schedules.brief());
    cases.addAll(schedules.combined());
    cases.add(
        space.main().as(Kind.TRAIN).counts(256, 3, 4099).places(OUT, IN).calls(1200).batch(30));
    cases.addAll(random(space));
    if (target.hasFlags()) {
      cases.addAll(schedules.flags());
    }
    int collectives = space.setup().get(Axis.COLLECTIVE).size();
    return cases.stream()
        .map(
            one ->
                one.calls(
                    Math.max(
                        one.get(Axis.CALLS), Math.max(one.get(Axis.COUNT).size(), collectives))))
        .map(one -> rooted(split(one, space.ranks()), space.ranks()))
        .toList();
  }

  /** Divides long counts among the ranks, so that a buffer is as long as an all-reduce's. */
  static Case split(Case listed, int ranks) {
    int parts = listed.mostParts(ranks);
    return listed.with(
        Axis.COUNT,
        listed.get(Axis.COUNT).stream()
            .map(count -> count <= SHORT_COUNT ? count : count / parts + count % parts)
            .toList());
  }

  /** With roots that change from call to call, if any of its collectives has one. */
  static Case rooted(Case listed, int ranks) {
    if (listed.get(Axis.COLLECTIVE).stream().noneMatch(Collective::hasRoot)
        || listed.kind() == Kind.SUBSETS) {
      return listed;
    }
    return listed.calls(listed.callsPerPass()).with(Axis.ROOT, roots(ranks, MOST_ROOTS).reversed());
  }

  private static List<Case> withRoots(List<Case> listed, CaseSpace space) {
    int ranks = space.ranks();
    if (!space.collective().hasRoot()) {
      return listed;
    }
    List<Case> cases = new ArrayList<>();
    Case every = space.main().as(Kind.ROOTS).places(OUT, IN);
    cases.add(every.with(Axis.ROOT, roots(ranks, ranks)).counts(257).batch(8));
    cases.add(split(every.with(Axis.ROOT, roots(ranks, MOST_ROOTS)).counts(40_003), ranks));
    // A root that never waits for the others can run far ahead of them, which a changing one
    // cannot.
    cases.add(every.as(Kind.LATE).counts(515).calls(200).batch(50).late(ranks - 1, 20_000));
    cases.add(every.as(Kind.LATE).counts(515).calls(200).batch(50).late(0, 20_000));
    listed.forEach(one -> cases.add(rooted(one, ranks)));
    return cases;
  }

  private static List<Integer> roots(int ranks, int most) {
    int roots = Math.min(ranks, most);
    return IntStream.range(0, roots)
        .mapToObj(i -> roots == 1 ? 0 : (int) ((long) i * (ranks - 1) / (roots - 1)))
        .toList();
  }

  static List<Case> random(CaseSpace space) {
    RandomCases random = new RandomCases(1);
    return IntStream.range(0, RANDOM_CASES)
        .mapToObj(_ -> random.draw(space, Kind.MIXED, 24, 256 * KIB))
        .toList();
  }
}

package dev.ranksum.scenario.sweep.matrix;

import static dev.ranksum.data.Sizes.KIB;
import static dev.ranksum.data.Sizes.MIB;
import static dev.ranksum.scenario.sweep.cases.Places.IN;
import static dev.ranksum.scenario.sweep.cases.Places.OUT;

import dev.ranksum.scenario.sweep.cases.Axis;
import dev.ranksum.scenario.sweep.cases.Case;
import dev.ranksum.scenario.sweep.cases.Kind;
import dev.ranksum.scenario.sweep.cases.Places;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** The {@code quick} matrix: every kind of case, and as many sizes as its bytes allow. */
final class QuickMatrix {
  /** Leaves room under 500 MiB for the opening cases. */
  private static final long BUDGET = 485 * MIB;

  private static final long BOUNDARY_BUDGET = 48 * MIB;
  private static final long FORCED_BOUNDARY_BUDGET = 5 * MIB;
  private static final int MIXED_CASES = 60;

  private QuickMatrix() {}

  /** The first scope is covered in depth, and the others, forced algorithms, briefly. */
  static List<Case> cases(List<CaseSpace> scopes, Target target) {
    CaseSpace first = scopes.getFirst();
    List<Case> cases = new ArrayList<>(small(first));
    cases.addAll(within(BOUNDARY_BUDGET, boundaries(first, target)));
    List<Case> last = new ArrayList<>(withFlags(first, target));
    scopes.stream().skip(1).forEach(scope -> last.addAll(forced(scope, target)));
    cases.addAll(within(BUDGET - bytes(cases) - bytes(last), large(first)));
    cases.addAll(last);
    return cases;
  }

  private static List<Case> small(CaseSpace scope) {
    IssueOrderCases schedules = new IssueOrderCases(scope);
    Case main = scope.main();
    List<Case> cases = new ArrayList<>(schedules.brief());
    cases.add(ShapeCases.everyCount(main, scope.ranks(), 260).places(OUT, IN));
    cases.add(ShapeCases.alignments(main).counts(2, 64, 4099));
    for (Case type : scope.eachType()) {
      cases.add(ShapeCases.everyCount(type, scope.ranks(), 68).places(OUT, IN).calls(69));
      cases.add(ShapeCases.alignments(type));
    }
    cases.add(scope.mixed().as(Kind.COUNTS).counts(0, 1, 2).batch(15));
    if (scope.takesAnyMemory()) {
      cases.add(ShapeCases.skewed(scope.mixedTypes()));
    }
    cases.addAll(schedules.thorough());
    cases.add(ShapeCases.remainders(main, 8 * KIB, 128));
    cases.add(ShapeCases.remainders(main, 256 * KIB, 16));
    cases.add(ShapeCases.usualCounts(main));
    cases.addAll(ShapeCases.powersOfTwo(main, 2 * KIB, 256 * KIB));
    cases.addAll(ShapeCases.ladder(main, KIB, 256 * KIB, 1.06));
    for (Case type : scope.eachType()) {
      cases.add(ShapeCases.spread(type, 256, 256 * KIB, 1.15));
      cases.add(ShapeCases.aroundPowersOfTwo(type, 128, 128 * KIB));
    }
    scope.eachReduction().forEach(reducing -> cases.addAll(ShapeCases.middling(reducing)));
    cases.addAll(schedules.trains());
    cases.addAll(schedules.ownBuffers());
    cases.addAll(schedules.subsets());
    cases.add(schedules.twice(KIB, 64 * KIB, MIB));
    // A fixed seed, so that the ids are the same every night. The data still follows --seed.
    RandomCases random = new RandomCases(1);
    for (int i = 0; i < MIXED_CASES; i++) {
      cases.add(random.draw(scope, Kind.MIXED, 24, 512 * KIB));
    }
    return cases;
  }

  /** In order of worth, since the last are dropped when the back end has many algorithms. */
  private static List<Case> large(CaseSpace scope) {
    Case main = scope.main();
    List<Case> cases = new ArrayList<>(ShapeCases.ladder(main, 288 * KIB, 2 * MIB, 1.15));
    cases.addAll(ShapeCases.large(scope.eachReduction()));
    cases.add(ShapeCases.hardValues(main, 2 * MIB));
    cases.add(ShapeCases.above(main, MIB, Places.in(1)));
    cases.add(ShapeCases.alignments(main).counts(64 * KIB / main.widestElement() + 3));
    cases.add(ShapeCases.round(main, 4 * MIB, OUT, IN));
    cases.add(ShapeCases.above(main, 8 * MIB, Places.out(1, 2)));
    cases.add(ShapeCases.round(main, 16 * MIB, IN));
    cases.add(ShapeCases.above(main, 32 * MIB, OUT));
    List<Case> otherTypes = scope.eachType().stream().skip(1).toList();
    otherTypes.forEach(type -> cases.add(ShapeCases.round(type, MIB, IN)));
    otherTypes.forEach(type -> cases.add(ShapeCases.spread(type, 300 * KIB, 900 * KIB, 1.3)));
    scope.eachReduction().stream()
        .filter(reducing -> CaseSpace.type(reducing).isFloatingPoint())
        .forEach(
            reducing ->
                cases.add(
                    ShapeCases.hardValues(
                        reducing, otherTypes.contains(reducing) ? MIB : 256 * KIB)));
    cases.addAll(ShapeCases.powersOfTwo(main, 512 * KIB, MIB));
    cases.add(ShapeCases.round(main, 64 * KIB, OUT).as(Kind.TRAIN).calls(260).batch(4));
    cases.addAll(ShapeCases.ladder(main, 2300 * KIB, 7 * MIB, 1.25));
    otherTypes.forEach(type -> cases.add(ShapeCases.above(type, 4 * MIB, OUT)));
    cases.add(ShapeCases.above(main, 64 * MIB, OUT));
    cases.addAll(ShapeCases.ladder(main, 12 * MIB, 24 * MIB, 2));
    // A library of few types leaves bytes for these, which look for rare faults in long messages.
    cases.add(ShapeCases.round(main, 256 * KIB, OUT).as(Kind.TRAIN).calls(260).batch(4));
    cases.add(ShapeCases.round(main, MIB, OUT, IN).as(Kind.TRAIN).calls(64).batch(2));
    return cases;
  }

  private static List<Case> forced(CaseSpace scope, Target target) {
    Case main = scope.main();
    List<Case> cases = new ArrayList<>();
    cases.add(scope.mixed().as(Kind.TYPES).counts(1031).places(OUT, Places.in(1)).batch(10));
    cases.add(CaseSpace.everyPattern(scope.mixedTypes().as(Kind.TYPES)).counts(263).batch(10));
    cases.add(ShapeCases.everyCount(main, scope.ranks(), 36).batch(8));
    cases.add(ShapeCases.alignments(main).batch(8));
    cases.add(ShapeCases.above(main, MIB, IN));
    cases.addAll(new IssueOrderCases(scope).brief());
    cases.addAll(within(FORCED_BOUNDARY_BUDGET, ShapeCases.boundaries(main, target)));
    cases.addAll(withFlags(scope, target));
    return cases;
  }

  private static List<Case> withFlags(CaseSpace scope, Target target) {
    if (!target.hasFlags()) {
      return List.of();
    }
    List<Case> cases = new ArrayList<>(new IssueOrderCases(scope).flags());
    Case pieces = scope.main().with(Axis.SCRATCH, IssueOrderCases.SMALL_SCRATCH);
    cases.addAll(within(FORCED_BOUNDARY_BUDGET, ShapeCases.boundaries(pieces, target)));
    return cases;
  }

  /** All of the main type's, then the others' small ones. */
  private static List<Case> boundaries(CaseSpace scope, Target target) {
    List<Case> cases = new ArrayList<>(ShapeCases.boundaries(scope.main(), target));
    scope.eachType().stream()
        .skip(1)
        .flatMap(type -> ShapeCases.boundaries(type, target).stream())
        .filter(boundary -> boundary.largestBytes() <= 64 * KIB)
        .sorted(Comparator.comparingLong(Case::largestBytes))
        .forEach(cases::add);
    return cases;
  }

  /** The cases, in order, that still fit. */
  private static List<Case> within(long budget, List<Case> wanted) {
    List<Case> taken = new ArrayList<>();
    long left = budget;
    for (Case next : wanted) {
      if (next.totalBytes() <= left) {
        left -= next.totalBytes();
        taken.add(next);
      }
    }
    return taken;
  }

  private static long bytes(List<Case> cases) {
    return cases.stream().mapToLong(Case::totalBytes).sum();
  }
}

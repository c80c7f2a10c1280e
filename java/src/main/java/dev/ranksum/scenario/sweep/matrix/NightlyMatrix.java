package dev.ranksum.scenario.sweep.matrix;

import static dev.ranksum.data.Sizes.GIB;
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

/** The {@code nightly} matrix: {@code quick}, then every algorithm in the same depth and more. */
final class NightlyMatrix {
  private static final long LARGEST_BOUNDARY_OF_EVERY_TYPE = 8 * MIB;

  private NightlyMatrix() {}

  static List<Case> cases(List<CaseSpace> scopes, Target target) {
    List<Case> cases = new ArrayList<>(QuickMatrix.cases(scopes, target));
    for (CaseSpace scope : scopes) {
      cases.addAll(QuickMatrix.cases(List.of(scope), target));
      addShapes(cases, scope, target);
      addSchedules(cases, scope, target);
    }
    Case main = scopes.getFirst().main();
    cases.addAll(ShapeCases.powersOfTwo(main, 2 * MIB, 16 * MIB));
    cases.addAll(ShapeCases.ladder(main, 20 * MIB, 320 * MIB, 2));
    cases.addAll(ShapeCases.ladder(main, 256 * KIB, 2 * GIB, 1.14));
    for (CaseSpace scope : scopes) {
      cases.addAll(huge(scope));
    }
    return cases;
  }

  private static void addShapes(List<Case> cases, CaseSpace scope, Target target) {
    for (Case reducing : scope.eachReduction()) {
      cases.add(ShapeCases.basic(reducing).batch(9));
      cases.add(ShapeCases.everyCount(reducing, scope.ranks(), 34).places(OUT, IN).batch(16));
      cases.add(
          CaseSpace.everyPattern(ShapeCases.above(reducing, 64 * KIB, OUT))
              .with(Axis.PLACE, CaseSpace.PLACES));
    }
    for (Case type : scope.eachType()) {
      cases.addAll(ShapeCases.powersOfTwo(type, 256, 128 * KIB));
      boolean isMain = type.equals(scope.main());
      ShapeCases.boundaries(type, target).stream()
          .filter(at -> isMain || at.largestBytes() <= LARGEST_BOUNDARY_OF_EVERY_TYPE)
          .forEach(at -> cases.add(isMain ? at.places(OUT, IN, Places.out(1, 2)) : at));
    }
  }

  private static void addSchedules(List<Case> cases, CaseSpace scope, Target target) {
    for (Case type : scope.eachType()) {
      // Making communicators is slow, and does not depend on the type.
      new IssueOrderCases(scope.only(type))
          .brief().stream()
              .filter(one -> one.kind() != Kind.RECREATE && one.kind() != Kind.ALTERNATE)
              .forEach(cases::add);
    }
    Case main = scope.main();
    cases.add(main.as(Kind.GRAPH).counts(64).calls(1).replays(4200));
    cases.add(main.as(Kind.RECREATE).counts(1, 4099).with(Axis.LIVES, 10));
    if (!target.hasFlags()) {
      // Its counters cannot be narrowed or moved, so a 16-bit one is walked all the way round.
      cases.add(IssueOrderCases.revisits(main, 65_535));
    }
  }

  /** Beyond 2^31 bytes, then beyond 2^31 elements and 2^32 bytes in as little memory as can be. */
  static List<Case> huge(CaseSpace scope) {
    Case narrowest =
        scope.eachType().stream().min(Comparator.comparingInt(Case::widestElement)).orElseThrow();
    List<Case> cases = new ArrayList<>();
    cases.add(ShapeCases.above(scope.main(), 2 * GIB, IN));
    cases.add(ShapeCases.above(narrowest, 2 * GIB * narrowest.widestElement(), IN));
    if (scope.setup().get(Axis.ALGORITHM).equals(Axis.ALGORITHM.plain())) {
      cases.add(ShapeCases.above(scope.main(), 4 * GIB, OUT));
    }
    return cases.stream().map(one -> one.as(Kind.HUGE)).toList();
  }
}

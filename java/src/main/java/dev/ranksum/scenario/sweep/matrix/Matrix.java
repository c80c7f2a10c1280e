package dev.ranksum.scenario.sweep.matrix;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.data.Sizes;
import dev.ranksum.scenario.sweep.cases.Axis;
import dev.ranksum.scenario.sweep.cases.Case;
import dev.ranksum.scenario.sweep.cases.Kind;
import dev.ranksum.scenario.sweep.cases.MemorySource;
import dev.ranksum.scenario.sweep.matrix.CaseSpace.Reduction;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The cases of one profile for one back end. It first runs each type and operation, and each forced
 * algorithm, and builds the rest from those that the back end took.
 */
public final class Matrix {
  private static final List<ElementType> TYPES_BY_USE =
      Stream.concat(
              Stream.of(ElementType.FLOAT, ElementType.BFLOAT16, ElementType.HALF),
              Stream.of(ElementType.values()))
          .distinct()
          .toList();
  private static final int SOAK_CASES_PER_COMMUNICATOR = 24;
  private static final int SOAK_CALLS = 4000;
  private static final long SOAK_BYTES = 128 * Sizes.MIB;

  private final Profile profile;
  private final Target target;
  private final List<CaseSpace> scopes = new ArrayList<>();
  private final List<Case> opening = new ArrayList<>();

  private Matrix(Profile profile, Target target) {
    this.profile = profile;
    this.target = target;
  }

  /** Runs the opening cases. */
  public static Matrix open(Profile profile, Target target) {
    Matrix matrix = new Matrix(profile, target);
    matrix.algorithms().forEach(matrix::openScope);
    return matrix;
  }

  /** The cases that follow the opening ones. */
  public List<Case> cases() {
    if (scopes.isEmpty()) {
      return List.of();
    }
    List<Case> listed =
        switch (profile.base()) {
          case QUICK -> QuickMatrix.cases(scopes, target);
          case NIGHTLY -> NightlyMatrix.cases(scopes, target);
          case SOAK -> List.of();
        };
    return listed.stream()
        .filter(one -> profile.selects(one.kind()))
        .flatMap(one -> profile.apply(one).stream())
        .distinct()
        .filter(one -> !opening.contains(one))
        .toList();
  }

  /** Case number {@code index} of the soak, unless the profile rules it out. */
  public Optional<Case> soakCase(long seed, long index) {
    CaseSpace scope =
        new RandomCases(~seed + index / SOAK_CASES_PER_COMMUNICATOR)
            .scope(scopes, target.hasFlags());
    RandomCases random = new RandomCases(31 * seed + index);
    return profile.apply(
        random.withLifetimes(random.draw(scope, Kind.SOAK, SOAK_CALLS, SOAK_BYTES)));
  }

  /** Whether the back end took none of the opening cases. */
  public boolean isEmpty() {
    return scopes.isEmpty();
  }

  /** The types, operations and algorithms that were asked for by name and never taken. */
  public List<String> refusedByName() {
    List<Reduction> taken = scopes.isEmpty() ? List.of() : scopes.getFirst().reductions();
    List<String> refused = new ArrayList<>();
    profile.types().stream()
        .filter(type -> taken.stream().noneMatch(one -> one.type() == type))
        .forEach(type -> refused.add(type.label()));
    profile.ops().stream()
        .filter(op -> taken.stream().noneMatch(one -> one.op() == op))
        .forEach(op -> refused.add(op.label()));
    profile.algorithms().stream()
        .filter(target.algorithms()::contains)
        .filter(name -> scopes.stream().noneMatch(s -> s.setup().get(Axis.ALGORITHM).equals(name)))
        .forEach(refused::add);
    return refused;
  }

  /** The kinds that were asked for by name, of which no case is among those {@code taken}. */
  public List<String> kindsNotRun(List<Case> taken) {
    return profile.kinds().stream()
        .filter(kind -> kind != Kind.TYPES && !(kind == Kind.SOAK && profile.hasSoak()))
        .filter(kind -> taken.stream().noneMatch(one -> one.kind() == kind))
        .map(Kind::label)
        .toList();
  }

  private List<String> algorithms() {
    List<String> offered = new ArrayList<>(List.of(Axis.ALGORITHM.plain()));
    offered.addAll(target.algorithms());
    if (profile.algorithms().isEmpty()) {
      return offered;
    }
    List<String> chosen = offered.stream().filter(profile.algorithms()::contains).toList();
    return chosen.isEmpty() ? List.of(Axis.ALGORITHM.plain()) : chosen;
  }

  /** An algorithm that refuses plain memory is tried again on the communicator's. */
  private void openScope(String algorithm) {
    Case setup = Case.of(Kind.TYPES).with(Axis.ALGORITHM, algorithm);
    if (!tryScope(setup) && !algorithm.equals(Axis.ALGORITHM.plain())) {
      tryScope(setup.with(Axis.MEMORY, MemorySource.COMMUNICATOR));
    }
  }

  private boolean tryScope(Case setup) {
    boolean isFirst = scopes.isEmpty();
    List<Reduction> tried = isFirst ? selected() : scopes.getFirst().reductions().subList(0, 1);
    List<Case> cases =
        tried.stream()
            .map(one -> Shapes.basic(setup.reducing(one.type(), one.op())))
            .map(one -> profile.apply(one).orElse(one))
            .toList();
    opening.addAll(cases);
    List<Reduction> taken =
        target.run("types", cases).stream()
            .map(one -> new Reduction(CaseSpace.type(one), one.get(Axis.OP).getFirst()))
            .toList();
    if (!taken.isEmpty()) {
      scopes.add(
          new CaseSpace(setup, isFirst ? taken : scopes.getFirst().reductions(), target.ranks()));
    }
    return !taken.isEmpty();
  }

  private List<Reduction> selected() {
    List<ReduceOp> ops = profile.ops().isEmpty() ? List.of(ReduceOp.values()) : profile.ops();
    return (profile.types().isEmpty() ? TYPES_BY_USE : profile.types())
        .stream().flatMap(type -> ops.stream().map(op -> new Reduction(type, op))).toList();
  }
}

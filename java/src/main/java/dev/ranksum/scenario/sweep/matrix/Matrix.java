package dev.ranksum.scenario.sweep.matrix;

import dev.ranksum.call.AllReduceRmsNorm;
import dev.ranksum.call.Collective;
import dev.ranksum.call.Collectives;
import dev.ranksum.collective.Contract;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.data.Sizes;
import dev.ranksum.scenario.sweep.cases.Axis;
import dev.ranksum.scenario.sweep.cases.Case;
import dev.ranksum.scenario.sweep.cases.Kind;
import dev.ranksum.scenario.sweep.cases.MemorySource;
import dev.ranksum.scenario.sweep.cases.Places;
import dev.ranksum.scenario.sweep.matrix.CaseSpace.Reduction;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The cases of one profile for one back end. For each collective it first probes what the back end
 * takes, and runs each type, operation and forced algorithm, and builds the rest from those that
 * the back end took.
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

  private static final long LONGEST_PROBE = 32 * Sizes.MIB;

  private final Profile profile;
  private final Target target;

  /** Of all-reduce, one for each algorithm; then one for each other collective. */
  private final List<CaseSpace> spaces = new ArrayList<>();

  private final Set<Case> opening = new HashSet<>();

  private Matrix(Profile profile, Target target) {
    this.profile = profile;
    this.target = target;
  }

  /** Runs the opening cases. */
  public static Matrix open(Profile profile, Target target) {
    Matrix matrix = new Matrix(profile, target);
    List<Collective> chosen =
        profile.collectives().isEmpty() ? Collectives.all() : profile.collectives();
    chosen.forEach(matrix::openCollective);
    return matrix;
  }

  /** The cases that follow the opening ones. */
  public List<Case> cases() {
    if (profile.base() == Profile.Base.SOAK) {
      return List.of();
    }
    boolean isQuick = profile.base() == Profile.Base.QUICK;
    List<Case> cases = new ArrayList<>();
    for (CaseSpace space : firstOfEachCollective()) {
      List<CaseSpace> algorithms = spacesOf(space.collective());
      List<Case> listed;
      if (space.collective().equals(Collectives.ALL_REDUCE)) {
        listed =
            isQuick
                ? QuickMatrix.cases(algorithms, target)
                : NightlyMatrix.cases(algorithms, target);
      } else if (space.collective() instanceof AllReduceRmsNorm) {
        listed = NormMatrix.cases(space, target, isQuick);
      } else {
        listed =
            isQuick
                ? CollectiveMatrix.quick(space, target)
                : CollectiveMatrix.nightly(space, target);
      }
      cases.addAll(selected(listed, space));
    }
    mixed().ifPresent(all -> cases.addAll(selected(CollectiveMatrix.mixed(all, target), all)));
    return cases.stream().distinct().filter(one -> !opening.contains(one)).toList();
  }

  /** Case number {@code index} of the soak, unless the profile rules it out. */
  public Optional<Case> soakCase(long seed, long index) {
    List<CaseSpace> choices = new ArrayList<>(spaces);
    mixed().ifPresent(choices::addFirst);
    CaseSpace space =
        new RandomCases(~seed + index / SOAK_CASES_PER_COMMUNICATOR)
            .scope(choices, target.hasFlags());
    RandomCases random = new RandomCases(31 * seed + index);
    Case drawn = random.withLifetimes(random.draw(space, Kind.SOAK, SOAK_CALLS, SOAK_BYTES));
    return fitted(
        CollectiveMatrix.rooted(CollectiveMatrix.split(drawn, target.ranks()), target.ranks()),
        space.contract());
  }

  /** Whether the back end took none of the opening cases. */
  public boolean isEmpty() {
    return spaces.isEmpty();
  }

  /**
   * The collectives, types, operations and algorithms that were asked for by name and never taken.
   */
  public List<String> refusedByName() {
    List<Reduction> taken = spaces.stream().flatMap(space -> space.reductions().stream()).toList();
    List<String> refused = new ArrayList<>();
    if (!profile.collectives().equals(List.of(Collectives.ALL_REDUCE))) {
      profile.collectives().stream()
          .filter(one -> spacesOf(one).isEmpty())
          .forEach(one -> refused.add(one.label()));
    }
    profile.types().stream()
        .filter(type -> taken.stream().noneMatch(one -> one.type() == type))
        .forEach(type -> refused.add(type.label()));
    profile.ops().stream()
        .filter(op -> taken.stream().noneMatch(one -> one.op() == op))
        .filter(
            _ ->
                spaces.isEmpty() || spaces.stream().anyMatch(space -> space.collective().reduces()))
        .forEach(op -> refused.add(op.label()));
    profile.algorithms().stream()
        .filter(target.algorithms()::contains)
        .filter(name -> spaces.stream().noneMatch(s -> s.setup().get(Axis.ALGORITHM).equals(name)))
        .forEach(refused::add);
    return refused;
  }

  /** The kinds that were asked for by name, of which no case is among those {@code taken}. */
  public List<String> kindsNotRun(List<Case> taken) {
    return profile.kinds().stream()
        .filter(
            kind ->
                kind != Kind.TYPES
                    && kind != Kind.PROBE
                    && !(kind == Kind.SOAK && profile.hasSoak()))
        .filter(kind -> taken.stream().noneMatch(one -> one.kind() == kind))
        .map(Kind::label)
        .toList();
  }

  private List<CaseSpace> spacesOf(Collective collective) {
    return spaces.stream().filter(space -> space.collective().equals(collective)).toList();
  }

  private List<CaseSpace> firstOfEachCollective() {
    return spaces.stream()
        .map(CaseSpace::collective)
        .distinct()
        .map(one -> spacesOf(one).getFirst())
        .toList();
  }

  /** Those collectives together that take the same shapes and the same main type as the first. */
  private Optional<CaseSpace> mixed() {
    List<CaseSpace> each = firstOfEachCollective();
    List<Collective> alike =
        each.stream()
            .filter(
                one ->
                    one.contract().equals(each.getFirst().contract())
                        && one.reductions()
                            .getFirst()
                            .equals(each.getFirst().reductions().getFirst()))
            .map(CaseSpace::collective)
            .toList();
    if (alike.size() < 2) {
      return Optional.empty();
    }
    CaseSpace first = each.getFirst().only(each.getFirst().main());
    return Optional.of(first.with(first.setup().with(Axis.COLLECTIVE, alike)));
  }

  private List<Case> selected(List<Case> listed, CaseSpace space) {
    return listed.stream()
        .filter(one -> profile.selects(one.kind()))
        .flatMap(one -> fitted(one, space.contract()).stream())
        .toList();
  }

  /** What the user named has the last word, and is refused if need be. */
  private Optional<Case> fitted(Case listed, Contract contract) {
    return new ContractFit(contract, target.ranks())
        .apply(listed)
        .flatMap(one -> profile.apply(one, target.ranks()));
  }

  private void openCollective(Collective collective) {
    for (String algorithm :
        collective.equals(Collectives.ALL_REDUCE)
            ? algorithms()
            : List.of(Axis.ALGORITHM.plain())) {
      Case setup = Case.of(Kind.TYPES).calling(collective).with(Axis.ALGORITHM, algorithm);
      // An algorithm that refuses plain memory is tried again on the communicator's.
      if (!tryOpening(setup) && !algorithm.equals(Axis.ALGORITHM.plain())) {
        tryOpening(setup.with(Axis.MEMORY, MemorySource.COMMUNICATOR));
      }
    }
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

  private boolean tryOpening(Case setup) {
    Collective collective = setup.get(Axis.COLLECTIVE).getFirst();
    List<CaseSpace> earlier = spacesOf(collective);
    if (!earlier.isEmpty()) {
      CaseSpace first = earlier.getFirst();
      return !takenOf(first.reductions().subList(0, 1), setup, first.contract()).isEmpty()
          && spaces.add(first.with(setup));
    }
    List<Reduction> wanted = reductions(collective);
    ContractProbe probe = new ContractProbe(target, target.contract(), setup);
    Optional<Reduction> usual =
        profile.namesShapes() || profile.maxBytes() < ContractProbe.leastRoom(setup, target.ranks())
            ? Optional.empty()
            : wanted.stream()
                .filter(one -> one.op() == wanted.getFirst().op())
                .filter(one -> probe.takesUsual(one.type(), one.op()))
                .findFirst();
    usual.ifPresent(_ -> probe.learnShapes());
    List<Reduction> taken = takenOf(wanted, setup, probe.known());
    if (taken.isEmpty()) {
      return false;
    }
    if (usual.isPresent()
        && collective.equals(Collectives.ALL_REDUCE)
        && profile.selects(Kind.SIZES)) {
      // A case of the matrix in any event, so a back end with no limit pays nothing for the
      // question.
      Case longest =
          ShapeCases.above(
              setup.reducing(usual.get().type(), usual.get().op()), LONGEST_PROBE, Places.OUT);
      fitted(longest, probe.known()).filter(opening::add).ifPresent(probe::learnSize);
    }
    if (!probe.known().equals(target.contract())) {
      target.learnt(collective.label() + " within: " + probe.known().limits());
    }
    return spaces.add(new CaseSpace(setup, taken, target.ranks(), probe.known()));
  }

  private List<Reduction> takenOf(List<Reduction> tried, Case setup, Contract contract) {
    List<Case> cases =
        tried.stream()
            .map(one -> ShapeCases.basic(setup.reducing(one.type(), one.op())))
            .map(
                one ->
                    setup.get(Axis.COLLECTIVE).contains(Collectives.ALL_REDUCE)
                        ? one
                        : one.calls(9).batch(9))
            .map(one -> fitted(one, contract).orElse(one))
            .toList();
    opening.addAll(cases);
    return target.run("types", cases).stream()
        .map(one -> new Reduction(CaseSpace.type(one), one.get(Axis.OP).getFirst()))
        .toList();
  }

  private List<Reduction> reductions(Collective collective) {
    List<ReduceOp> chosen = profile.ops().isEmpty() ? List.of(ReduceOp.values()) : profile.ops();
    List<ReduceOp> ops = collective.reduces() ? chosen : List.of(ReduceOp.SUM);
    return (profile.types().isEmpty() ? TYPES_BY_USE : profile.types())
        .stream()
            .flatMap(type -> ops.stream().map(op -> new Reduction(type, op)))
            .filter(one -> collective.isDefinedFor(one.type(), one.op()))
            .filter(one -> target.contract().takes(collective, one.type(), one.op()))
            .toList();
  }
}

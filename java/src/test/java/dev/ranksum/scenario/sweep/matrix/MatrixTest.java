package dev.ranksum.scenario.sweep.matrix;

import static dev.ranksum.data.Sizes.KIB;
import static dev.ranksum.data.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.collective.Contract;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.oracle.Pattern;
import dev.ranksum.oracle.Workload;
import dev.ranksum.scenario.sweep.cases.Axis;
import dev.ranksum.scenario.sweep.cases.CallShape;
import dev.ranksum.scenario.sweep.cases.Case;
import dev.ranksum.scenario.sweep.cases.Kind;
import dev.ranksum.scenario.sweep.cases.MemorySource;
import dev.ranksum.scenario.sweep.cases.Places;
import dev.ranksum.scenario.sweep.matrix.Profile.Base;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class MatrixTest {
  private static final List<String> FOUR = List.of("one-shot", "two-shot", "staged", "zero-copy");
  private static final List<Long> BOUNDARIES = List.of(16L, 4 * KIB, 256 * KIB, 3 * MIB, 40 * MIB);
  private static final Profile QUICK = Profile.of(Base.QUICK);

  /** A back end that takes the cases it likes, and notes all that it is given. */
  private record Fake(int ranks, List<String> algorithms, Predicate<Case> takes, List<Case> given)
      implements Target {
    Fake(int ranks, List<String> algorithms, Predicate<Case> takes) {
      this(ranks, algorithms, takes, new ArrayList<>());
    }

    @Override
    public Contract contract() {
      return Contract.UNDECLARED;
    }

    @Override
    public void learnt(String limits) {}

    @Override
    public boolean hasFlags() {
      return !algorithms.isEmpty();
    }

    @Override
    public List<Long> boundaries(Case setup, ElementType type) {
      return hasFlags() ? BOUNDARIES : List.of();
    }

    @Override
    public List<Case> run(String stage, List<Case> cases) {
      given.addAll(cases);
      return cases.stream().filter(takes).toList();
    }

    List<Case> sweep(Profile profile) {
      given.addAll(Matrix.open(profile, this).cases());
      return given;
    }
  }

  private static Fake library() {
    return new Fake(4, List.of(), _ -> true);
  }

  private static Fake withAlgorithms(int ranks) {
    return new Fake(
        ranks,
        FOUR,
        one ->
            !one.get(Axis.ALGORITHM).equals("zero-copy")
                || one.get(Axis.MEMORY) == MemorySource.COMMUNICATOR);
  }

  private static Stream<CallShape> shapes(List<Case> cases) {
    return cases.stream()
        .flatMap(one -> IntStream.range(0, one.callsPerPass()).mapToObj(one::shape));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 4, 16, 512})
  void quickKeepsItsBudget(int ranks) {
    for (Fake target : List.of(withAlgorithms(ranks), new Fake(ranks, List.of(), _ -> true))) {
      List<Case> cases = target.sweep(QUICK);
      assertThat(cases.stream().mapToLong(Case::totalBytes).sum()).isLessThan(500 * MIB);
      assertThat(cases.stream().mapToLong(Case::totalCalls).sum()).isGreaterThan(2000);
      assertThat(cases).allMatch(one -> one.get(Axis.LATE) < ranks);
      assertThat(cases).anyMatch(one -> one.largestBytes() > 32 * MIB);
    }
  }

  @Test
  void quickHasEveryKindForEveryAlgorithm() {
    List<Case> cases = withAlgorithms(4).sweep(QUICK);
    Set<Kind> wanted =
        EnumSet.complementOf(
            EnumSet.of(
                Kind.HUGE,
                Kind.SOAK,
                Kind.MIXED,
                Kind.PROBE,
                Kind.REPEAT,
                Kind.ROOTS,
                Kind.SUBSETS));
    for (String algorithm : Stream.concat(Stream.of("auto"), FOUR.stream()).toList()) {
      assertThat(cases.stream().filter(one -> one.get(Axis.ALGORITHM).equals(algorithm)))
          .extracting(Case::kind)
          .as(algorithm)
          .containsAll(wanted);
    }
  }

  @Test
  void quickTriesEveryReductionWithEveryPatternBothWaysAndBeyondAMebibyte() {
    for (Fake target : List.of(library(), withAlgorithms(8))) {
      List<CallShape> all = shapes(target.sweep(QUICK)).distinct().toList();
      for (ElementType type : ElementType.values()) {
        for (ReduceOp op : ReduceOp.values()) {
          List<CallShape> own =
              all.stream()
                  .filter(s -> s.workload().type() == type && s.workload().op() == op)
                  .toList();
          assertThat(own).anyMatch(s -> s.bytes() > MIB).anyMatch(s -> s.place().inputOffset() > 0);
          for (Pattern pattern : Pattern.values()) {
            if (pattern.appliesTo(type, op)) {
              assertThat(own.stream().filter(s -> s.workload().pattern() == pattern))
                  .extracting(s -> s.place().inPlace())
                  .contains(true, false);
            }
          }
        }
      }
    }
  }

  @Test
  void quickLeavesNoWideWindowOfSizesUntried() {
    List<Long> counts =
        shapes(library().sweep(QUICK))
            .map(CallShape::workload)
            .filter(work -> work.type() == ElementType.FLOAT && work.op() == ReduceOp.SUM)
            .map(Workload::count)
            .distinct()
            .sorted()
            .toList();
    assertThat(counts).containsAll(LongStream.rangeClosed(0, 260).boxed().toList());
    for (int i = 261; i < counts.size(); i++) {
      double widest = counts.get(i) * Float.BYTES <= 2 * MIB ? 1.16 : 2.01;
      assertThat((double) counts.get(i) / counts.get(i - 1))
          .as("" + counts.get(i))
          .isLessThan(widest);
    }
  }

  @Test
  void quickGivesEveryTypeManyCallsAndLongMessagesOfEveryForm() {
    List<Case> cases = library().sweep(QUICK);
    for (ElementType type : ElementType.values()) {
      List<CallShape> own = shapes(cases).filter(s -> s.workload().type() == type).toList();
      assertThat(own.stream().map(s -> s.workload().count()))
          .hasSizeGreaterThan(500)
          .contains(4095L, 4096L, 4097L);
      for (long least : List.of(16 * KIB, 64 * KIB, 256 * KIB, MIB)) {
        assertThat(own.stream().filter(s -> s.bytes() >= least && s.bytes() < 4 * least))
            .as("%s from %s bytes", type, least)
            .anyMatch(s -> s.workload().count() % 256 == 0)
            .anyMatch(s -> s.workload().count() % 2 == 1)
            .anyMatch(s -> s.place().inPlace())
            .anyMatch(s -> s.place().inputOffset() != s.place().outputOffset());
      }
    }
  }

  @Test
  void quickGivesEveryOperationTinyMessagesAndLongOnesOfEveryForm() {
    List<CallShape> all = shapes(library().sweep(QUICK)).distinct().toList();
    for (ReduceOp op : ReduceOp.values()) {
      List<CallShape> own = all.stream().filter(s -> s.workload().op() == op).toList();
      assertThat(own.stream().map(s -> s.workload().count())).contains(0L, 1L, 2L);
      for (long least : List.of(64 * KIB, MIB)) {
        assertThat(own.stream().filter(s -> s.bytes() >= least && s.bytes() < 16 * least))
            .as("%s from %s bytes", op, least)
            .anyMatch(s -> s.workload().count() % 256 == 0 && s.place().equals(Places.IN))
            .anyMatch(s -> s.workload().count() % 256 == 0 && s.place().equals(Places.OUT))
            .anyMatch(s -> s.workload().count() % 2 == 1);
      }
    }
  }

  @Test
  void quickSpendsOnLongTrainsWhatALibraryOfOneTypeLeaves() {
    Predicate<Case> floatSum = one -> one.id().contains("type=float,op=sum,");
    List<Case> cases = Matrix.open(QUICK, new Fake(2, List.of(), floatSum)).cases();
    assertThat(cases.stream().mapToLong(Case::totalBytes).sum()).isLessThan(490 * MIB);
    assertThat(shapes(cases).filter(shape -> shape.bytes() >= 256 * KIB)).hasSizeGreaterThan(350);
  }

  @ParameterizedTest
  @EnumSource(names = {"ALTERNATE", "RECREATE", "GROUP", "GRAPH"})
  void quickTriesEveryTypeAndALongMessageIn(Kind kind) {
    List<Case> cases = library().sweep(QUICK).stream().filter(one -> one.kind() == kind).toList();
    assertThat(shapes(cases).map(shape -> shape.workload().type())).contains(ElementType.values());
    assertThat(shapes(cases)).anyMatch(shape -> shape.bytes() > MIB);
  }

  @Test
  void nightlyHasBothSidesOfEveryBoundaryAndSizesBeyond31Bits() {
    List<Case> cases = withAlgorithms(2).sweep(Profile.of(Base.NIGHTLY));
    assertThat(cases).containsAll(withAlgorithms(2).sweep(QUICK));
    assertThat(cases.stream().map(Case::id)).doesNotHaveDuplicates();
    for (String algorithm : FOUR) {
      List<Case> forced =
          cases.stream().filter(c -> c.get(Axis.ALGORITHM).equals(algorithm)).toList();
      Set<Long> bytes = shapes(forced).map(CallShape::bytes).collect(Collectors.toSet());
      BOUNDARIES.forEach(at -> assertThat(bytes).contains(at - 4, at, at + 4));
      assertThat(shapes(forced)).anyMatch(shape -> shape.workload().count() > 1L << 31);
    }
    assertThat(cases).allSatisfy(one -> assertThat(Case.parse(one.id())).isEqualTo(one));
  }

  @Test
  void whatALibraryRefusesIsNotAskedForAgain() {
    Set<ElementType> few = EnumSet.of(ElementType.HALF, ElementType.INT32);
    Predicate<Case> takes =
        one ->
            few.containsAll(one.get(Axis.TYPE)) && one.get(Axis.OP).equals(List.of(ReduceOp.MIN));
    Matrix matrix = Matrix.open(QUICK, new Fake(2, List.of(), takes));
    assertThat(matrix.cases()).hasSizeGreaterThan(100).allMatch(takes);
    assertThat(matrix.refusedByName()).isEmpty();
    Profile named = quick(List.of(ElementType.HALF, ElementType.DOUBLE), List.of());
    assertThat(Matrix.open(named, new Fake(2, List.of(), takes)).refusedByName())
        .containsExactly("double");
  }

  @Test
  void anAlgorithmThatNeedsTheCommunicatorsMemoryGetsIt() {
    Matrix matrix = Matrix.open(quick(List.of(), List.of("zero-copy")), withAlgorithms(2));
    assertThat(matrix.cases())
        .hasSizeGreaterThan(100)
        .allMatch(one -> one.get(Axis.MEMORY) == MemorySource.COMMUNICATOR && !one.get(Axis.SKEW));
  }

  @Test
  void aProfileFileSelectsAxesAndValues() {
    List<Case> cases = withAlgorithms(2).sweep(ProfileFile.read(ProfileFileTest.sample()));
    assertThat(cases.stream().map(Case::kind).distinct())
        .containsExactlyInAnyOrder(Kind.TYPES, Kind.TRAIN, Kind.GRAPH, Kind.LATE);
    assertThat(cases.stream().map(one -> one.get(Axis.ALGORITHM)).distinct())
        .containsExactly("auto", "two-shot");
    assertThat(shapes(cases).map(shape -> shape.workload().count()).distinct())
        .containsExactlyInAnyOrder(5120L, 1L, 2L, 3L, 40 * KIB, 80 * KIB);
    assertThat(shapes(cases).map(shape -> shape.workload().pattern()).distinct())
        .containsExactlyInAnyOrder(Pattern.EXACT, Pattern.SPECIAL);
  }

  @Test
  void aProfileFileCannotQuietlySelectNothing(@TempDir Path directory) throws IOException {
    String text =
        "kinds = 'types, graph, huge, soak'\nsizes = 3\nplaces = 'in-place, out of place'";
    Path file = Files.writeString(directory.resolve("profile.toml"), text);
    Matrix matrix = Matrix.open(ProfileFile.read(file.toString()), library());
    List<Case> cases = matrix.cases();
    assertThat(matrix.kindsNotRun(cases)).containsExactly("huge", "soak");
    assertThat(shapes(cases)).allMatch(shape -> shape.bytes() > 0);
    assertThat(cases.getFirst().get(Axis.PLACE)).containsExactly(Places.IN, Places.OUT);
  }

  @Test
  void soakCasesFollowFromTheSeedAndCanBeNamed() {
    Matrix matrix = Matrix.open(Profile.of(Base.SOAK, List.of()), withAlgorithms(3));
    assertThat(matrix.cases()).isEmpty();
    List<Case> drawn =
        LongStream.range(0, 4000).mapToObj(i -> matrix.soakCase(7, i).orElseThrow()).toList();
    assertThat(matrix.soakCase(7, 42)).contains(drawn.get(42)).isNotEqualTo(matrix.soakCase(8, 42));
    assertThat(drawn)
        .allSatisfy(one -> assertThat(Case.parse(one.id())).isEqualTo(one))
        .allMatch(one -> one.totalBytes() < 1024 * MIB);
    assertThat(drawn.stream().flatMap(one -> one.values().keySet().stream()).distinct())
        .containsExactlyInAnyOrderElementsOf(
            Axis.ALL.stream()
                .filter(axis -> !axis.equals(Axis.SUBSETS) && !axis.equals(Axis.TWICE))
                .map(Axis::name)
                .toList());
  }

  private static Profile quick(List<ElementType> types, List<String> algorithms) {
    return QUICK.overridden(
        QUICK.collectives(), List.of(), types, List.of(), algorithms, List.of(), Duration.ZERO, 0);
  }
}

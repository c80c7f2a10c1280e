package dev.ranksum.scenario.sweep.matrix;

import static dev.ranksum.data.Sizes.GIB;
import static dev.ranksum.data.Sizes.KIB;
import static dev.ranksum.data.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.call.Collective;
import dev.ranksum.call.Collectives;
import dev.ranksum.collective.Contract;
import dev.ranksum.collective.ContractFile;
import dev.ranksum.data.ElementType;
import dev.ranksum.scenario.sweep.cases.Axis;
import dev.ranksum.scenario.sweep.cases.CallShape;
import dev.ranksum.scenario.sweep.cases.Case;
import dev.ranksum.scenario.sweep.cases.Kind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ContractMatrixTest {
  private static final Profile QUICK = Profile.of(Profile.Base.QUICK);

  /** A kernel that refuses call by call, and says nothing of that beforehand. */
  private record Choosy(
      int ranks, Contract contract, Predicate<CallShape> takes, List<Case> given, List<String> said)
      implements Target {
    static Choosy of(int ranks, Predicate<CallShape> takes) {
      return new Choosy(ranks, Contract.UNDECLARED, takes, new ArrayList<>(), new ArrayList<>());
    }

    @Override
    public void learnt(String limits) {
      said.add(limits);
    }

    @Override
    public List<String> algorithms() {
      return List.of();
    }

    @Override
    public boolean hasFlags() {
      return false;
    }

    @Override
    public List<Long> boundaries(Case setup, ElementType type) {
      return List.of();
    }

    @Override
    public List<Case> run(String stage, List<Case> cases) {
      given.addAll(cases);
      return cases.stream().filter(one -> shapes(one).anyMatch(takes)).toList();
    }

    List<Case> sweep(Profile profile) {
      return Matrix.open(profile, this).cases();
    }
  }

  private static Stream<CallShape> shapes(Case one) {
    return IntStream.range(0, one.callsPerPass()).mapToObj(one::shape);
  }

  private static boolean isVectors(CallShape shape) {
    int width = shape.workload().type().bytes();
    return (shape.bytes()
                | shape.place().inputOffset() * (long) width
                | shape.place().outputOffset() * (long) width)
            % 16
        == 0;
  }

  private static Map<Kind, Long> callsByKind(List<Case> cases) {
    return cases.stream()
        .collect(Collectors.groupingBy(Case::kind, Collectors.summingLong(Case::totalCalls)));
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 6, 8})
  void aKernelOfAlignedVectorsKeepsEveryKindOfCaseAtItsFullLength(int ranks) {
    Choosy kernel = Choosy.of(ranks, ContractMatrixTest::isVectors);
    List<Case> cases = kernel.sweep(QUICK);
    Map<Kind, Long> kept = callsByKind(cases);

    assertThat(cases).allMatch(one -> shapes(one).allMatch(kernel.takes()) && !one.get(Axis.SKEW));
    assertThat(cases).allMatch(one -> Case.parse(one.id()).equals(one));
    callsByKind(Choosy.of(ranks, _ -> true).sweep(QUICK))
        .forEach(
            (kind, calls) ->
                assertThat(kept.get(kind))
                    .as(kind.label())
                    .isGreaterThanOrEqualTo(kind == Kind.SIZES ? calls * 9 / 10 : calls));
    assertThat(kernel.said())
        .containsExactly("all_reduce within: multiples of 16 bytes, aligned to 16 bytes");
  }

  @ParameterizedTest
  @ValueSource(longs = {64 * KIB, 8 * MIB, 5 * MIB + 512 * KIB})
  void theLargestSizeAndTheWaysOfCallingAreLearnt(long most) {
    Choosy kernel =
        Choosy.of(
            4,
            shape ->
                shape.bytes() <= most
                    && shape.bytes() % 64 == 0
                    && shape.bytes() > 0
                    && !shape.place().inPlace());
    List<Case> cases = kernel.sweep(QUICK);

    assertThat(cases)
        .allMatch(one -> shapes(one).allMatch(kernel.takes()))
        .anyMatch(one -> one.largestBytes() > 0.99 * most);
    assertThat(kernel.said())
        .singleElement()
        .asString()
        .contains("multiples of 64 bytes", "no in_place, no empty", "at most");
  }

  @Test
  void whatIsDeclaredIsNeverAskedFor(@TempDir Path directory) throws IOException {
    Path file =
        Files.writeString(
            directory.resolve("c.toml"),
            "types = ['bfloat16']\nops = 'sum'\nmultiple_of = 16\nalignment = 16\nmax_size = '8M'\nstreams = false\ngraph_mixing = false\ngroups = false");
    Choosy kernel =
        new Choosy(
            4,
            ContractFile.read(file, Contract.UNDECLARED),
            _ -> true,
            new ArrayList<>(),
            new ArrayList<>());
    kernel.given().addAll(kernel.sweep(QUICK));

    assertThat(kernel.given())
        .hasSizeGreaterThan(100)
        .allMatch(
            one ->
                shapes(one)
                    .allMatch(
                        shape ->
                            isVectors(shape)
                                && kernel.contract().takes(shape.workload().call(), 4)))
        .noneMatch(one -> one.get(Axis.STREAMS) > 1 || one.get(Axis.EAGER) || one.get(Axis.GROUP));
    assertThat(kernel.said()).isEmpty();
  }

  @Test
  void everyCollectiveGetsEveryKindEveryRootAndCompanyOnOneCommunicator() {
    List<Case> cases = Choosy.of(5, _ -> true).sweep(Profile.of(Profile.Base.QUICK, List.of()));
    List<Kind> everywhere =
        List.of(
            Kind.COUNTS,
            Kind.ALIGNMENT,
            Kind.SIZES,
            Kind.TRAIN,
            Kind.JUMPS,
            Kind.LATE,
            Kind.GEMM,
            Kind.GROUP,
            Kind.GRAPH,
            Kind.WRAP,
            Kind.STREAMS,
            Kind.RECREATE,
            Kind.ALTERNATE,
            Kind.BUFFERS,
            Kind.SUBSETS,
            Kind.MIXED);

    for (Collective collective : Collectives.all()) {
      List<Case> own =
          cases.stream()
              .filter(one -> one.get(Axis.COLLECTIVE).equals(List.of(collective)))
              .toList();
      List<CallShape> calls = own.stream().flatMap(ContractMatrixTest::shapes).toList();
      assertThat(own).extracting(Case::kind).as(collective.label()).containsAll(everywhere);
      assertThat(calls.stream().map(shape -> shape.workload().call().root()).distinct())
          .hasSize(collective.hasRoot() ? 5 : 1);
      assertThat(calls.stream().anyMatch(shape -> shape.place().inPlace()))
          .isEqualTo(collective.worksInPlace());
    }
    assertThat(
            cases.stream()
                .filter(
                    one ->
                        shapes(one)
                                .map(shape -> shape.workload().call().collective())
                                .distinct()
                                .count()
                            >= 10))
        .extracting(Case::kind)
        .contains(Kind.TRAIN, Kind.GROUP, Kind.GRAPH);
  }

  @Test
  void nightlyLeavesNoGapOverFifteenPercentUpToTwoGibibytes() {
    List<Long> sizes =
        Choosy.of(2, _ -> true).sweep(Profile.of(Profile.Base.NIGHTLY)).stream()
            .filter(one -> one.id().contains("type=float,op=sum,"))
            .flatMap(one -> one.get(Axis.COUNT).stream())
            .map(count -> count * Float.BYTES)
            .filter(bytes -> bytes > KIB && bytes < 3 * GIB)
            .sorted()
            .toList();

    assertThat(sizes.getLast()).isGreaterThan(2 * GIB);
    assertThat(
            IntStream.range(1, sizes.size())
                .mapToDouble(i -> (double) sizes.get(i) / sizes.get(i - 1)))
        .allMatch(ratio -> ratio <= 1.15);
  }
}

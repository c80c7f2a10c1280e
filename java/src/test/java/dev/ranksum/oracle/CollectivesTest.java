package dev.ranksum.oracle;

import static dev.ranksum.call.Collectives.ALLTOALL;
import static dev.ranksum.call.Collectives.ALLTOALLV;
import static dev.ranksum.call.Collectives.ALL_GATHER;
import static dev.ranksum.call.Collectives.BROADCAST;
import static dev.ranksum.call.Collectives.GATHER;
import static dev.ranksum.call.Collectives.REDUCE;
import static dev.ranksum.call.Collectives.REDUCE_SCATTER;
import static dev.ranksum.call.Collectives.SCATTER;
import static dev.ranksum.call.Collectives.SENDRECV;
import static dev.ranksum.data.ElementType.FLOAT;
import static dev.ranksum.data.ElementType.HALF;
import static dev.ranksum.data.ElementType.UINT8;
import static dev.ranksum.data.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ranksum.call.Accuracy;
import dev.ranksum.call.Call;
import dev.ranksum.call.Collective;
import dev.ranksum.call.Collectives;
import dev.ranksum.call.Part;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.Graph;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Each test plays a library, right or with one fault, in the collectives beyond all-reduce. */
class CollectivesTest {
  private static final int RANKS = 6;
  private static final int COUNT = 301;
  private static final int ROOT = 2;

  static List<Collective> collectives() {
    return Collectives.all().stream()
        .filter(one -> !one.equals(Collectives.ALL_REDUCE_RMSNORM))
        .toList();
  }

  @ParameterizedTest
  @MethodSource("collectives")
  void aRightLibraryPassesAndAnyChangedElementFails(Collective collective) {
    Random random = new Random(collective.label().hashCode());
    for (int ranks : new int[] {1, 2, 5, 17}) {
      try (Rig rig = new Rig(ranks, ranks, ranks, 8L * 70 * ranks)) {
        for (ElementType type : ElementType.values()) {
          int count = random.nextInt(8) == 0 ? 0 : 1 + random.nextInt(70);
          Call call =
              new Call(
                  collective,
                  type,
                  List.of(ReduceOp.values()).get(random.nextInt(5)),
                  count,
                  random.nextInt(ranks));
          boolean inPlace = collective.worksInPlace() && random.nextBoolean();
          int offset = random.nextInt(4);
          Placement placement =
              new Placement(inPlace, offset, inPlace ? offset : random.nextInt(4));
          Workload any = new Workload(List.of(Pattern.values()).get(random.nextInt(4)), call);
          Judgement right = rig.play(any, placement, (_, _) -> {});
          assertThat(right.passed()).as("%s: %s", placement, right.summary()).isTrue();
          assertThat(right.sameBits()).isTrue();

          int victim = random.nextInt(ranks);
          boolean ofInput = random.nextBoolean();
          long length =
              ofInput
                  ? collective.inputCount(call, victim, ranks)
                  : collective.outputCount(call, victim, ranks);
          long index = random.nextLong(length + 2) - 1;
          Judgement wrong =
              rig.play(
                  new Workload(Pattern.EXACT, new Call(collective, type, SUM, count, call.root())),
                  placement,
                  (_, _) -> {},
                  calls -> {
                    CheckedCall mine = calls.get(victim);
                    long at = (ofInput ? mine.input() : mine.output()) + index * type.bytes();
                    rig.write(
                        at, type, rig.read(at, type, 1)[0] ^ (1L << random.nextInt(type.bits())));
                  });
          assertThat(wrong.findings())
              .as("%s %s at %d", call, placement, index)
              .singleElement()
              .satisfies(found -> assertThat(found.ranks()).containsExactly(victim));
        }
      }
    }
  }

  @ParameterizedTest
  @MethodSource("collectives")
  void anOutputThatIsNeverWrittenIsWrongInEveryElement(Collective collective) {
    try (Rig rig = new Rig(RANKS, RANKS, 1, RANKS * 3001L)) {
      Call call = new Call(collective, UINT8, SUM, 3001, ROOT);
      rig.prepare(new Workload(Pattern.EXACT, call), Placement.OUT_OF_PLACE)
          .forEach(each -> each.judge(rig.stream));
      Judgement judgement = rig.collect();
      assertThat(judgement.wrongElements())
          .isEqualTo(
              IntStream.range(0, RANKS)
                  .boxed()
                  .flatMap(rank -> collective.parts(call, rank, RANKS).stream())
                  .mapToLong(Part::length)
                  .sum());
      assertThat(judgement.findings())
          .extracting(Diagnosis::fault)
          .containsExactly(Fault.NEVER_WRITTEN);
    }
  }

  @Test
  void aPartThatHoldsAnotherIsNamed() {
    Diagnosis swapped =
        only(
            ALL_GATHER,
            (in, out) ->
                Arrays.stream(out)
                    .forEach(
                        row -> {
                          System.arraycopy(in[3], 0, row, 2 * COUNT, COUNT);
                          System.arraycopy(in[2], 0, row, 3 * COUNT, COUNT);
                        }));
    assertThat(swapped.text()).startsWith("all ranks: rank 2's block holds rank 3's data");
    assertThat(swapped.culprits()).containsExactly(2, 3);
    assertThat(
            only(ALLTOALL, (in, out) -> System.arraycopy(in[1], 4 * COUNT, out[5], COUNT, COUNT))
                .text())
        .contains("what rank 1 sent to rank 5 holds what rank 1 sent to rank 4");
    assertThat(only(REDUCE_SCATTER, (_, out) -> out[1] = out[4]).text())
        .contains("the shard is the one meant for rank 4");
    assertThat(only(BROADCAST, (in, out) -> Arrays.fill(out, in[0])).text())
        .startsWith("all ranks: the broadcast holds rank 0's data");
  }

  @Test
  void oneFaultInEachRanksOwnTermsIsOneLine() {
    Diagnosis backwards = only(SENDRECV, (in, out) -> Arrays.setAll(out, r -> in[(r + 1) % RANKS]));
    assertThat(backwards.text())
        .startsWith("all ranks: what rank 5 sent to rank 0 holds rank 1's data, and the like");
  }

  @Test
  void aShiftIsNamedInBytes() {
    assertThat(
            only(SCATTER, (in, out) -> System.arraycopy(in[ROOT], COUNT + 3, out[1], 0, COUNT))
                .text())
        .contains("the shard is 12 bytes off");
    assertThat(
            only(
                    REDUCE_SCATTER,
                    (_, out) -> {
                      System.arraycopy(out[1], 3, out[1], 0, COUNT - 3);
                      System.arraycopy(out[2], 0, out[1], COUNT - 3, 3);
                    })
                .text())
        .contains("the shard is 12 bytes off");
    assertThat(
            only(ALLTOALLV, (_, out) -> System.arraycopy(out[3], 0, out[3], 2, out[3].length - 2))
                .text())
        .contains("the output is 8 bytes off");
  }

  @Test
  void aStalePartIsNamedAlsoFromAnotherCollective() {
    try (Rig rig = new Rig(RANKS, RANKS, 3, 4L * RANKS * COUNT)) {
      long[][] earlier = new long[1][];
      rig.play(
          workload(REDUCE_SCATTER, FLOAT), Placement.OUT_OF_PLACE, (in, _) -> earlier[0] = in[1]);
      rig.play(workload(GATHER, HALF), Placement.IN_PLACE, (_, _) -> {});
      Judgement judgement =
          rig.play(
              workload(ALLTOALL, FLOAT),
              Placement.OUT_OF_PLACE,
              (_, out) -> System.arraycopy(earlier[0], 5 * COUNT, out[5], COUNT, COUNT));
      assertThat(judgement.summary()).contains("what rank 1 sent to rank 5 is from call 1");
      assertThat(judgement.findings().getFirst().blamedRank()).isEqualTo(1);
    }
  }

  @Test
  void aBlockThatIsDamagedEverywhereBlamesItsSource() {
    Diagnosis found =
        only(ALL_GATHER, (_, out) -> Arrays.stream(out).forEach(row -> row[4 * COUNT + 7] ^= 32));
    assertThat(found.text()).contains("bit 5 is flipped", "in rank 4's block");
    assertThat(found.blamedRank()).isEqualTo(4);
  }

  @Test
  void theFaultsOfAReductionAreNamedInAShard() {
    Diagnosis found =
        only(
            REDUCE_SCATTER,
            (in, out) -> {
              Arrays.fill(in[4], 0);
              out[3] = Library.outputs(workload(REDUCE_SCATTER, FLOAT).call(), in)[3];
            });
    assertThat(found.text()).startsWith("rank 3").contains("rank 4's contribution is missing");
  }

  @Test
  void writingOffTheRootIsNamed() {
    for (Collective collective : List.of(REDUCE, GATHER)) {
      Diagnosis found = only(collective, (_, out) -> out[4] = out[ROOT]);
      assertThat(found.fault()).isEqualTo(Fault.STRAY_WRITE);
      assertThat(found.blamedRank()).isEqualTo(4);
    }
  }

  @Test
  void dataThatIsMovedAsNumbersIsNamed() {
    try (Rig rig = new Rig(2, 2, 3, 4L * COUNT)) {
      Workload markers = new Workload(Pattern.SPECIAL, new Call(BROADCAST, FLOAT, SUM, COUNT, 0));
      Judgement judgement =
          rig.play(
              markers,
              Placement.OUT_OF_PLACE,
              (in, out) -> Arrays.setAll(out[1], i -> in[0][i] == 0x80000000L ? 0 : in[0][i]));
      assertThat(judgement.findings())
          .extracting(Diagnosis::fault)
          .containsExactly(Fault.MOVED_AS_NUMBERS);
    }
  }

  @Test
  void movedBytesTakeEveryValue() {
    try (Rig rig = new Rig(2, 2, 3, 9000)) {
      long[][] inputs =
          rig.inputs(
              rig.prepare(
                  new Workload(Pattern.EXACT, new Call(SENDRECV, UINT8, SUM, 9000, 0)),
                  Placement.OUT_OF_PLACE));
      assertThat(Arrays.stream(inputs[1]).distinct()).hasSize(256);
    }
  }

  @Test
  void anAllToAllIsUnevenAndNotDefinedInPlace() {
    Call call = workload(ALLTOALLV, FLOAT).call();
    assertThat(ALLTOALLV.parts(call, 0, 8).stream().map(Part::length)).contains(0L, 1L, 151L, 301L);
    try (Rig rig = new Rig(RANKS, 1, 3, call.bytes(RANKS))) {
      assertThatThrownBy(() -> rig.prepare(workload(ALLTOALL, FLOAT), Placement.IN_PLACE))
          .hasMessageContaining("alltoall is not defined in place");
    }
  }

  @ParameterizedTest
  @MethodSource("collectives")
  void thousandsOfRanksAreJudgedAlsoInAReplay(Collective collective) {
    int ranks = 3001;
    Call call = new Call(collective, FLOAT, SUM, 5, 0);
    try (Rig rig = new Rig(ranks, 1, 9, call.bytes(ranks))) {
      Workload workload = new Workload(Pattern.EXACT, call);
      CheckedCall checked = rig.buffers.getFirst().call(workload, Placement.OUT_OF_PLACE);
      Recomputer recomputer =
          new Recomputer(new OracleKernels(rig.device, 0, ranks), rig.stream, 0, ranks);
      long[] indices = LongStream.range(0, collective.outputCount(call, 0, ranks)).toArray();
      try (Graph prepare = rig.stream.capture(() -> checked.prepare(rig.stream));
          Graph judge = rig.stream.capture(() -> checked.judge(rig.stream))) {
        long[] first =
            recomputer.outputs(
                new CallLog.Entry(9, 0, 1, workload, false, Accuracy.STRICT), FLOAT, indices);
        long[] second =
            recomputer.outputs(
                new CallLog.Entry(9, 0, 2, workload, false, Accuracy.STRICT), FLOAT, indices);
        second[second.length - 1] = first[second.length - 1];
        for (long[] output : List.of(first, second)) {
          prepare.launch(rig.stream);
          rig.write(checked.output(), FLOAT, output);
          judge.launch(rig.stream);
        }
        Judgement judgement = rig.collect();
        assertThat(judgement.callsChecked()).isEqualTo(2);
        assertThat(judgement.tallies().getFirst().wrongElements()).isEqualTo(1);
        assertThat(judgement.summary())
            .contains("call 2")
            .containsPattern("(from|result of) call 1");
      }
    }
  }

  private static Workload workload(Collective collective, ElementType type) {
    return new Workload(Pattern.EXACT, new Call(collective, type, SUM, COUNT, ROOT));
  }

  private static Diagnosis only(Collective collective, BiConsumer<long[][], long[][]> fault) {
    try (Rig rig = new Rig(RANKS, RANKS, 3, 4L * RANKS * COUNT)) {
      Judgement judgement = rig.play(workload(collective, FLOAT), Placement.OUT_OF_PLACE, fault);
      assertThat(judgement.findings()).as(judgement.summary()).hasSize(1);
      return judgement.findings().getFirst();
    }
  }
}

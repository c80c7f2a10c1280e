package dev.ranksum.oracle;

import static dev.ranksum.data.ElementType.BFLOAT16;
import static dev.ranksum.data.ElementType.F8E4M3;
import static dev.ranksum.data.ElementType.FLOAT;
import static dev.ranksum.data.ElementType.HALF;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ranksum.call.Accuracy;
import dev.ranksum.call.AllReduceRmsNorm;
import dev.ranksum.call.AllReduceRmsNorm.Fp8;
import dev.ranksum.call.Call;
import dev.ranksum.call.Collective;
import dev.ranksum.call.Collectives;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.Elements;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Plays a library in plain Java, from the formula alone. */
class FusedNormTest {
  private static final int TOKENS = 5;

  /** What a library may choose. */
  private record Order(
      boolean roundsEachAddition, boolean residualFirst, boolean roundsBeforeWeight) {}

  private static final Order USUAL = new Order(false, false, false);

  @ParameterizedTest
  @CsvSource({
    "1,:hidden=1",
    "2,''",
    "3,:hidden=1003:gemma:eps=1e-6",
    "8,:hidden=896:fp8=static",
    "11,:hidden=64:gemma:fp8=token",
    "2,:hidden=8:eps=1e-12:fp8=token",
    "1,:hidden=20488:eps=1"
  })
  void everyRoundingOrderPasses(int ranks, String options) {
    try (Rig rig = new Rig(ranks, ranks, 5, 1 << 20)) {
      for (ElementType type : List.of(FLOAT, BFLOAT16, HALF)) {
        for (Pattern pattern : List.of(Pattern.EXACT, Pattern.SPECIAL)) {
          for (Order order :
              List.of(USUAL, new Order(true, false, true), new Order(true, true, false))) {
            Call call = call(options, type);
            Placement place =
                order.residualFirst() && call.collective().worksInPlace()
                    ? new Placement(true, 1, 1)
                    : Placement.OUT_OF_PLACE;
            Judgement judgement = play(rig, new Workload(pattern, call), place, order, _ -> {});
            assertThat(judgement.passed())
                .as("%s %s: %s", call, order, judgement.summary())
                .isTrue();
          }
        }
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"float,25", "bfloat16,4", "half,4"})
  void aFewUnitsInTheLastPlaceAreWrongInTheNormAndOneInTheResidual(String label, int units) {
    ElementType type = ElementType.parse(label);
    Call call = call(":hidden=896", type);
    long last = (call.count() - 1) * type.bytes();
    assertThat(
            damaged(call, (rig, checked) -> add(rig, checked.output() + last, type, units)).text())
        .contains("1 element wrong, first in output at token 4 of 5, column 895");
    assertThat(
            damaged(
                    call,
                    (rig, checked) ->
                        add(rig, norm(call).residual(call, checked.output()), type, 1))
                .text())
        .contains("first in residual_out at token 0 of 5, column 0");
  }

  @Test
  void fp8OutputAndItsScalesAreJudged() {
    Call call = call(":hidden=896:fp8=token", BFLOAT16);
    assertThat(damaged(call, (rig, checked) -> add(rig, checked.output() + 900, F8E4M3, -2)).text())
        .contains("first in output at token 1 of 5, column 4");
    Diagnosis scale =
        damaged(
            call,
            (rig, checked) ->
                add(rig, norm(call).scales(call, checked.output()) + 8, FLOAT, 1 << 23));
    assertThat(scale.fault()).isEqualTo(Fault.WRONG_SCALE);
    assertThat(scale.text()).contains("first in scales at token 2 of 5");
  }

  @Test
  void aWriteBetweenTensorsOrToAnInputIsNamed() {
    Call call = call(":hidden=64", HALF);
    long bytes = call.count() * 2;
    assertThat(damaged(call, (rig, checked) -> add(rig, checked.output() + bytes, HALF, 1)).text())
        .contains("memory after the output was overwritten");
    assertThat(
            damaged(
                    call,
                    (rig, checked) -> add(rig, norm(call).residual(call, checked.input()), HALF, 1))
                .text())
        .contains("the residual was modified");
    assertThat(
            damaged(
                    call,
                    (rig, checked) -> add(rig, norm(call).weight(call, checked.input()), HALF, 1))
                .text())
        .contains("the weight was modified");
    assertThat(damaged(call, (rig, checked) -> add(rig, checked.output() - 2, HALF, 1)).text())
        .contains("memory before the output");
  }

  @Test
  void aCallThatDoesNothingOrRepeatsTheLastIsNamed() {
    Workload workload = new Workload(Pattern.EXACT, call(":hidden=896", BFLOAT16));
    try (Rig rig = new Rig(2, 2, 1, 1 << 16)) {
      for (Placement place : List.of(Placement.OUT_OF_PLACE, Placement.IN_PLACE)) {
        rig.prepare(workload, place).forEach(call -> call.judge(rig.stream));
        assertThat(rig.collect().findings())
            .extracting(Diagnosis::fault)
            .containsExactly(Fault.NEVER_WRITTEN);
      }
      long[][] kept = new long[1][];
      long count = workload.count();
      Call call = workload.call();
      play(
          rig,
          workload,
          Placement.OUT_OF_PLACE,
          USUAL,
          last -> kept[0] = rig.read(norm(call).residual(call, last.output()), BFLOAT16, count));
      Judgement stale =
          play(
              rig,
              workload,
              Placement.OUT_OF_PLACE,
              USUAL,
              last -> rig.write(norm(call).residual(call, last.output()), BFLOAT16, kept[0]));
      assertThat(stale.summary()).contains("rank 1", "the result of call 3");
    }
  }

  @Test
  void ranksThatRoundDifferentlyDisagree() {
    Workload workload = new Workload(Pattern.EXACT, call(":hidden=64", FLOAT));
    try (Rig rig = new Rig(3, 3, 1, 1 << 16)) {
      Judgement judgement =
          play(
              rig,
              workload,
              Placement.OUT_OF_PLACE,
              USUAL,
              last -> add(rig, last.output(), FLOAT, 1));
      assertThat(judgement.findings())
          .extracting(Diagnosis::fault)
          .containsExactly(Fault.RANKS_DISAGREE);
    }
  }

  @Test
  void whatCannotBeJudgedIsRefused() {
    try (Rig rig = new Rig(2, 1, 1, 1 << 16)) {
      assertThatThrownBy(
              () ->
                  rig.prepare(
                      new Workload(Pattern.EXACT, call(":hidden=8", ElementType.INT32)),
                      Placement.OUT_OF_PLACE))
          .hasMessageContaining("only sums of float");
      assertThatThrownBy(
              () ->
                  rig.prepare(
                      new Workload(Pattern.EXACT, call(":hidden=8:fp8=token", HALF)),
                      Placement.IN_PLACE))
          .hasMessageContaining("not defined in place");
      rig.accuracy = Accuracy.quantised(8, 32, 1);
      assertThatThrownBy(
              () ->
                  rig.prepare(
                      new Workload(Pattern.EXACT, call(":hidden=8", HALF)), Placement.OUT_OF_PLACE))
          .hasMessageContaining("exact sums");
    }
  }

  @Test
  void anIdReadsBack() {
    Collective read = Collectives.parse("all_reduce_rmsnorm:fp8=token:eps=1e_6:gemma:hidden=4096");
    assertThat(read)
        .isEqualTo(new AllReduceRmsNorm(4096, 1e-6f, true, Fp8.TOKEN))
        .isEqualTo(Collectives.parse(read.id()));
    assertThat(Collectives.ALL_REDUCE_RMSNORM.id()).isEqualTo("all_reduce_rmsnorm");
    assertThat(new Call(read, HALF, ReduceOp.SUM, 9000, 0).count()).isEqualTo(8192);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "all_reduce:gemma",
        "all_reduce_rmsnorm:",
        "all_reduce_rmsnorm:hidden=0",
        "all_reduce_rmsnorm:hidden=99999999999",
        "all_reduce_rmsnorm:eps=0",
        "all_reduce_rmsnorm:eps=nan",
        "all_reduce_rmsnorm:fp8"
      })
  void aBadOptionIsBadInput(String id) {
    assertThatThrownBy(() -> Collectives.parse(id))
        .isInstanceOfSatisfying(
            RanksumException.class,
            e -> assertThat(e.kind()).isEqualTo(RanksumException.Kind.BAD_INPUT));
  }

  private static Call call(String options, ElementType type) {
    AllReduceRmsNorm norm = (AllReduceRmsNorm) Collectives.parse("all_reduce_rmsnorm" + options);
    return new Call(norm, type, ReduceOp.SUM, (long) TOKENS * norm.hidden(), 0);
  }

  private static AllReduceRmsNorm norm(Call call) {
    return AllReduceRmsNorm.of(call);
  }

  private static void add(Rig rig, long address, ElementType type, int units) {
    rig.write(address, type, rig.read(address, type, 1)[0] + units);
  }

  private static Diagnosis damaged(Call call, BiConsumer<Rig, CheckedCall> damage) {
    try (Rig rig = new Rig(2, 2, 3, call.room(2))) {
      Judgement judgement =
          play(
              rig,
              new Workload(Pattern.EXACT, call),
              Placement.OUT_OF_PLACE,
              USUAL,
              last -> damage.accept(rig, last));
      assertThat(judgement.findings()).hasSize(1);
      assertThat(judgement.findings().getFirst().ranks()).containsExactly(1);
      return judgement.findings().getFirst();
    }
  }

  private static Judgement play(
      Rig rig, Workload workload, Placement place, Order order, Consumer<CheckedCall> onLastRank) {
    Call call = workload.call();
    AllReduceRmsNorm norm = norm(call);
    ElementType type = call.type();
    int hidden = norm.hidden();
    List<CheckedCall> calls = rig.prepare(workload, place);
    long first = calls.getFirst().input();
    float[] residual = floats(rig, norm.residual(call, first), type, call.count());
    float[] weight = floats(rig, norm.weight(call, first), type, hidden);
    float[] h = order.residualFirst() ? residual.clone() : new float[residual.length];
    for (CheckedCall each : calls) {
      float[] input = floats(rig, each.input(), type, call.count());
      for (int i = 0; i < h.length; i++) {
        h[i] = order.roundsEachAddition() ? round(type, h[i] + input[i]) : h[i] + input[i];
      }
    }
    float[] y = new float[h.length];
    float[] scales = new float[TOKENS];
    IntStream.range(0, TOKENS)
        .forEach(
            token -> {
              int start = token * hidden;
              float squares = 0;
              for (int i = start; i < start + hidden; i++) {
                h[i] = round(type, round(type, h[i]) + (order.residualFirst() ? 0 : residual[i]));
                squares += h[i] * h[i];
              }
              float inverse = 1 / (float) Math.sqrt(squares / hidden + norm.eps());
              for (int i = start; i < start + hidden; i++) {
                float normed =
                    order.roundsBeforeWeight() ? round(type, h[i] * inverse) : h[i] * inverse;
                y[i] = round(type, normed * (norm.bias() + weight[i - start]));
                scales[token] = Math.max(scales[token], Math.abs(y[i]) / 448);
              }
              float scale =
                  norm.fp8() == Fp8.NONE
                      ? 1
                      : norm.fp8() == Fp8.TOKEN
                          ? scales[token]
                          : floats(rig, norm.scales(call, first), FLOAT, 1)[0];
              for (int i = start; i < start + hidden; i++) {
                y[i] = order.roundsBeforeWeight() ? round(type, y[i] / scale) : y[i] * (1 / scale);
              }
            });
    for (CheckedCall each : calls) {
      rig.write(each.output(), norm.outputType(call), bits(norm.outputType(call), y));
      rig.write(norm.residual(call, each.output()), type, bits(type, h));
      if (norm.fp8() == Fp8.TOKEN) {
        rig.write(norm.scales(call, each.output()), FLOAT, bits(FLOAT, scales));
      }
    }
    onLastRank.accept(calls.getLast());
    calls.forEach(each -> each.judge(rig.stream));
    return rig.collect();
  }

  private static float round(ElementType type, float value) {
    return (float) Elements.decode(type, Elements.encode(type, value));
  }

  private static long[] bits(ElementType type, float[] values) {
    return IntStream.range(0, values.length)
        .mapToLong(i -> Elements.encode(type, values[i]))
        .toArray();
  }

  private static float[] floats(Rig rig, long address, ElementType type, long count) {
    long[] bits = rig.read(address, type, count);
    float[] values = new float[bits.length];
    for (int i = 0; i < bits.length; i++) {
      values[i] = (float) Elements.decode(type, bits[i]);
    }
    return values;
  }
}

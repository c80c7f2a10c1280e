package dev.ranksum.scenario.selftest;

import dev.ranksum.call.AllReduceRmsNorm;
import dev.ranksum.call.AllReduceRmsNorm.Fp8;
import dev.ranksum.call.Call;
import dev.ranksum.call.Collectives;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.Elements;
import dev.ranksum.oracle.Fault;
import dev.ranksum.scenario.selftest.PlantedFault.Blame;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntToDoubleFunction;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Faults of an all-reduce fused with RMSNorm. */
final class NormFaults {
  private static final double LARGEST_E4M3 = 448;

  private NormFaults() {}

  static List<PlantedFault> all() {
    return List.of(
        fault(
            "no-eps",
            "eps is left out",
            Fault.WRONG_EPS,
            _ -> true,
            call -> runAs(call, norm(call).with("eps=1e-12"))),
        fault(
            "fixed-eps",
            "eps is always 1e-5",
            Fault.WRONG_EPS,
            call -> norm(call).eps() != 1e-5f,
            call -> runAs(call, norm(call).with("eps=1e-5"))),
        fault(
            "no-bias",
            "Gemma's bias is not added",
            Fault.WRONG_WEIGHT,
            call -> norm(call).gemma(),
            call ->
                runAs(
                    call,
                    new AllReduceRmsNorm(
                        norm(call).hidden(), norm(call).eps(), false, norm(call).fp8()))),
        edited(
            "short-row",
            "only a power of two of the columns is in the sum of squares",
            Fault.WRONG_NORM_LENGTH,
            Fp8.NONE,
            token ->
                token.writeOutput(
                    token.normed(token::h, Integer.highestOneBit(token.norm.hidden())))),
        edited(
            "before-residual",
            "the norm is taken before the residual is added",
            Fault.NORM_BEFORE_RESIDUAL,
            Fp8.NONE,
            token ->
                token.writeOutput(
                    token.normed(
                        column -> token.h(column) - token.residual(column), token.norm.hidden()))),
        edited(
            "double-residual",
            "the residual is added twice",
            Fault.WRONG_RESIDUAL,
            Fp8.NONE,
            token -> token.writeResidual(column -> token.h(column) + token.residual(column))),
        fault(
            "last-tokens",
            "each rank takes tokens / ranks, rounded down",
            Fault.TOKENS_SKIPPED,
            call ->
                call.isSmall()
                    && tokens(call) > call.correct().size()
                    && tokens(call) % call.correct().size() != 0,
            NormFaults::skipLastTokens),
        new PlantedFault(
            "rmsnorm-lost-rank",
            "one rank's input is left out of the sum",
            Fault.MISSING_RANK,
            Blame.CULPRIT,
            InterceptedCall::isSmall,
            call ->
                call.reduceChanged(
                    () ->
                        call.stream()
                            .fill(call.input(), (byte) 0, call.count() * call.type().bytes())),
            Collectives.ALL_REDUCE_RMSNORM),
        edited(
            "inverse-scale",
            "FP8 output is multiplied by the static scale",
            Fault.WRONG_SCALE,
            Fp8.STATIC,
            token -> token.writeOutput(token.quantised(1 / token.staticScale()))),
        edited(
            "signed-scale",
            "a token's scale comes from its largest y, whatever the smallest",
            Fault.WRONG_SCALE,
            Fp8.TOKEN,
            token ->
                token.writeScale(
                    token
                        .columns()
                        .mapToDouble(token.quantised(LARGEST_E4M3))
                        .max()
                        .orElseThrow())),
        edited(
            "no-saturation",
            "FP8 output that overflows becomes NaN",
            Fault.NOT_SATURATED,
            Fp8.STATIC,
            token -> {
              IntToDoubleFunction q = token.quantised(token.staticScale());
              token.writeOutput(
                  column ->
                      Math.abs(q.applyAsDouble(column)) > 464
                          ? Double.NaN
                          : q.applyAsDouble(column));
            }));
  }

  private static PlantedFault fault(
      String name,
      String story,
      Fault diagnosis,
      Predicate<InterceptedCall> when,
      Consumer<InterceptedCall> action) {
    return new PlantedFault(
        "rmsnorm-" + name,
        story,
        diagnosis,
        Blame.NOBODY,
        when,
        action,
        Collectives.ALL_REDUCE_RMSNORM);
  }

  /** A right call, each token of which the host then changes. */
  private static PlantedFault edited(
      String name, String story, Fault diagnosis, Fp8 fp8, Consumer<Token> change) {
    return fault(
        name,
        story,
        diagnosis,
        call -> call.isSmall() && norm(call).fp8() == fp8 && call.output() % Float.BYTES == 0,
        call -> {
          call.reduce();
          call.edit(
              call.output(),
              (outputs, inputs) ->
                  IntStream.range(0, (int) tokens(call))
                      .forEach(
                          token -> change.accept(new Token(call.call(), token, inputs, outputs))));
        });
  }

  private static AllReduceRmsNorm norm(InterceptedCall call) {
    return AllReduceRmsNorm.of(call.call());
  }

  private static long tokens(InterceptedCall call) {
    return norm(call).tokens(call.call());
  }

  private static void runAs(InterceptedCall call, AllReduceRmsNorm other) {
    call.correct()
        .enqueue(
            new Call(other, call.type(), call.op(), call.count(), 0),
            call.input(),
            call.output(),
            call.stream());
  }

  private static void skipLastTokens(InterceptedCall call) {
    long skipped = tokens(call) % call.correct().size() * norm(call).hidden();
    long before = call.memory().spare();
    call.stream().copy(before, call.output(), call.bytes());
    call.reduce();
    int outputBytes = norm(call).outputType(call.call()).bytes();
    long inOutput = (call.count() - skipped) * outputBytes;
    long inResidual =
        norm(call).residual(call.call(), 0) + (call.count() - skipped) * call.type().bytes();
    call.stream().copy(call.output() + inOutput, before + inOutput, skipped * outputBytes);
    call.stream()
        .copy(call.output() + inResidual, before + inResidual, skipped * call.type().bytes());
  }

  /** One token in host copies of a call's two buffers. */
  private static final class Token {
    final AllReduceRmsNorm norm;
    private final Call call;
    private final int token;
    private final MemorySegment inputs;
    private final MemorySegment outputs;
    private final float[] h;
    private final float[] residual;
    private final float[] weight;

    Token(Call call, int token, MemorySegment inputs, MemorySegment outputs) {
      this.call = call;
      this.token = token;
      this.inputs = inputs;
      this.outputs = outputs;
      norm = AllReduceRmsNorm.of(call);
      ElementType type = call.type();
      h = Elements.readFloats(row(outputs, norm.residual(call, 0), type), type);
      residual = Elements.readFloats(row(inputs, norm.residual(call, 0), type), type);
      weight =
          Elements.readFloats(
              inputs.asSlice(norm.weight(call, 0), (long) norm.hidden() * type.bytes()), type);
    }

    IntStream columns() {
      return IntStream.range(0, norm.hidden());
    }

    double h(int column) {
      return h[column];
    }

    double residual(int column) {
      return residual[column];
    }

    double staticScale() {
      return Elements.get(inputs.asSlice(norm.scales(call, 0)), ElementType.FLOAT, 0);
    }

    /** The norm of these values, of which so many are in the sum of squares. */
    IntToDoubleFunction normed(IntToDoubleFunction values, int summed) {
      double squares =
          IntStream.range(0, summed).mapToDouble(values).map(value -> value * value).sum();
      double root = Math.sqrt(squares / norm.hidden() + norm.eps());
      return column -> values.applyAsDouble(column) / root * (norm.bias() + weight[column]);
    }

    IntToDoubleFunction quantised(double scale) {
      IntToDoubleFunction y = normed(this::h, norm.hidden());
      return column -> y.applyAsDouble(column) / scale;
    }

    void writeOutput(IntToDoubleFunction values) {
      write(0, norm.outputType(call), values);
    }

    void writeResidual(IntToDoubleFunction values) {
      write(norm.residual(call, 0), call.type(), values);
    }

    void writeScale(double scale) {
      Elements.set(outputs.asSlice(norm.scales(call, 0)), ElementType.FLOAT, token, scale);
    }

    private void write(long tensor, ElementType type, IntToDoubleFunction values) {
      Elements.writeBits(
          row(outputs, tensor, type),
          type,
          columns()
              .mapToLong(column -> Elements.encode(type, values.applyAsDouble(column)))
              .toArray());
    }

    private MemorySegment row(MemorySegment buffer, long tensor, ElementType type) {
      long bytes = (long) norm.hidden() * type.bytes();
      return buffer.asSlice(tensor + token * bytes, bytes);
    }
  }
}

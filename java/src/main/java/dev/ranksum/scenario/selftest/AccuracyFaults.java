package dev.ranksum.scenario.selftest;

import static dev.ranksum.data.ElementType.FLOAT;
import static dev.ranksum.scenario.selftest.PlantedFault.Blame.CULPRIT;
import static dev.ranksum.scenario.selftest.PlantedFault.Blame.NOBODY;

import dev.ranksum.call.Accuracy;
import dev.ranksum.data.Elements;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.oracle.Fault;
import java.util.List;

/** Sums of the wrong size, and faults of a library that declares that it quantises. */
final class AccuracyFaults {
  private static final int BITS = 8;
  private static final int BLOCK = 32;
  private static final Accuracy QUANTISED = Accuracy.quantised(BITS, BLOCK, 1);

  private AccuracyFaults() {}

  static List<PlantedFault> all() {
    return List.of(
        new PlantedFault(
            "own-input-times-n",
            "each rank reads its own buffer in place of every peer's",
            Fault.OWN_INPUT_TIMES_N,
            NOBODY,
            InterceptedCall::isSmallSum,
            call -> {
              call.stream().copy(call.output(), call.input(), call.bytes());
              ValueFaults.map(call, call.output(), x -> x * call.correct().size());
            }),
        new PlantedFault(
            "wrong-divisor",
            "an average is divided by one rank too many",
            Fault.WRONG_DIVISOR,
            NOBODY,
            call -> call.is(FLOAT, ReduceOp.AVG) && call.isSmall(),
            call -> {
              call.reduce(call.count(), FLOAT, ReduceOp.SUM);
              ValueFaults.map(call, call.output(), x -> x / (call.correct().size() + 1));
            }),
        new PlantedFault(
            "corrupt-sender",
            "one rank garbles what it sends, so all hold the same wrong sum",
            Fault.CORRUPTED_CONTRIBUTION,
            CULPRIT,
            InterceptedCall::isSmallSum,
            call -> call.reduceChanged(() -> ValueFaults.map(call, call.input(), x -> 1.7 * x))),
        new PlantedFault(
                "quantised-loss",
                "a library that quantises to 8 bits, as it declares, loses one rank",
                Fault.MISSING_RANK,
                CULPRIT,
                InterceptedCall::isSmallSum,
                call -> {
                  ValueFaults.dropLastRank(call);
                  quantiseOutput(call, BITS);
                })
            .declaring(QUANTISED),
        new PlantedFault(
                "quantised-coarse",
                "a library declares 8 bits, and quantises to 6",
                Fault.LOST_PRECISION,
                NOBODY,
                InterceptedCall::isSmallSum,
                call -> {
                  call.reduce();
                  quantiseOutput(call, BITS - 2);
                })
            .declaring(QUANTISED));
  }

  private static void quantiseOutput(InterceptedCall call, int bits) {
    call.edit(
        call.output(),
        (output, _) -> {
          float[] values = Elements.readFloats(output, FLOAT);
          for (int start = 0; start < values.length; start += BLOCK) {
            int end = Math.min(values.length, start + BLOCK);
            float step = Float.MIN_NORMAL;
            for (int i = start; i < end; i++) {
              step = Math.max(step, Math.abs(values[i]) / ((1 << (bits - 1)) - 1));
            }
            for (int i = start; i < end; i++) {
              values[i] = step * Math.round(values[i] / step);
            }
          }
          Elements.writeFloats(output, FLOAT, values);
        });
  }
}

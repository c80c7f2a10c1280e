package dev.ranksum.scenario.selftest;

import static dev.ranksum.data.ElementType.BFLOAT16;
import static dev.ranksum.data.ElementType.FLOAT;
import static dev.ranksum.data.ElementType.HALF;
import static dev.ranksum.data.ReduceOp.SUM;
import static dev.ranksum.scenario.selftest.PlantedFault.Blame.CULPRIT;
import static dev.ranksum.scenario.selftest.PlantedFault.Blame.NOBODY;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.Elements;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.oracle.Fault;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.DoubleUnaryOperator;

/** Faults of types, operations and arithmetic. */
final class ValueFaults {
  private static final float LARGEST_HALF = 65_504;

  private ValueFaults() {}

  static List<PlantedFault> all() {
    return List.of(
        new PlantedFault(
            "missing-rank",
            "one rank's contribution never arrives",
            Fault.MISSING_RANK,
            CULPRIT,
            call -> call.op() == SUM && call.count() > 0,
            ValueFaults::dropLastRank),
        new PlantedFault(
            "fixed-vector-type",
            "bfloat16 is added as half",
            Fault.WRONG_OPERATION,
            NOBODY,
            call -> call.is(BFLOAT16, SUM),
            call -> call.reduce(call.count(), HALF, SUM)),
        new PlantedFault(
            "signed-compare",
            "the maximum of uint64 is taken with a sign",
            Fault.WRONG_OPERATION,
            NOBODY,
            call -> call.is(ElementType.UINT64, ReduceOp.MAX),
            call -> call.reduce(call.count(), ElementType.INT64, ReduceOp.MAX)),
        new PlantedFault(
            "undivided-average",
            "a long average of doubles is never divided",
            Fault.WRONG_OPERATION,
            NOBODY,
            call -> call.is(ElementType.DOUBLE, ReduceOp.AVG) && !call.isSmall(),
            call -> call.reduce(call.count(), call.type(), SUM)),
        new PlantedFault(
            "short-significand",
            "float sums lose their last 8 bits",
            Fault.LOST_PRECISION,
            NOBODY,
            call -> call.is(FLOAT, SUM),
            ValueFaults::truncate),
        new PlantedFault(
            "flushed-subnormals",
            "subnormal floats are flushed to zero",
            Fault.SUBNORMALS_FLUSHED,
            NOBODY,
            InterceptedCall::isSmallSum,
            call -> reduceAndMap(call, x -> Math.abs(x) < Float.MIN_NORMAL ? 0 * x : x)),
        new PlantedFault(
            "clamped-nan",
            "half sums are clamped, and NaN with them",
            Fault.NAN_DROPPED,
            NOBODY,
            call -> call.is(HALF, SUM) && call.isSmall(),
            call -> reduceAndMap(call, x -> Double.isNaN(x) ? -LARGEST_HALF : x)),
        new PlantedFault(
            "own-order",
            "one rank adds its own term last and breaks ties its own way, so its last bits differ",
            Fault.RANKS_DISAGREE,
            NOBODY,
            InterceptedCall::isSmallSum,
            ValueFaults::addInOwnOrder),
        new PlantedFault(
            "arrival-order",
            "ties are broken by who arrives last, so the same input gives other bits",
            Fault.NONDETERMINISTIC,
            NOBODY,
            call -> call.isOrdinary() && call.history().number() % 12 < 6,
            ValueFaults::shareOwnOrder));
  }

  static void dropLastRank(InterceptedCall call) {
    if (call.isSmall() || call.inPlace()) {
      call.reduceChanged(() -> call.stream().fill(call.input(), (byte) 0, call.bytes()));
      return;
    }
    // Too long to put back, so every rank works in its output instead.
    if (call.onLastRank()) {
      call.stream().fill(call.output(), (byte) 0, call.bytes());
    } else {
      call.stream().copy(call.output(), call.input(), call.bytes());
    }
    call.correct()
        .allReduce(call.output(), call.output(), call.count(), call.type(), SUM, call.stream());
  }

  static void map(InterceptedCall call, long address, DoubleUnaryOperator change) {
    call.edit(
        address,
        (values, _) -> {
          for (long i = 0; i < call.count(); i++) {
            double value = Elements.get(values, call.type(), i);
            Elements.set(values, call.type(), i, change.applyAsDouble(value));
          }
        });
  }

  private static void reduceAndMap(InterceptedCall call, DoubleUnaryOperator change) {
    call.reduce();
    map(call, call.output(), change);
  }

  /** Of a long message, as much as there is room to edit. */
  private static void truncate(InterceptedCall call) {
    call.reduce();
    map(
        call.head(),
        call.output(),
        x -> Float.intBitsToFloat(Float.floatToRawIntBits((float) x) & ~0xff));
  }

  private static void addInOwnOrder(InterceptedCall call) {
    long others = call.memory().spare();
    if (call.onLastRank()) {
      call.stream().fill(others, (byte) 0, call.bytes());
    } else {
      call.stream().copy(others, call.input(), call.bytes());
    }
    call.correct().allReduce(others, others, call.count(), FLOAT, SUM, call.stream());
    call.reduceThen(
        () -> {
          call.edit(others, ValueFaults::addWithTiesToOdd);
          call.stream().copy(call.output(), others, call.bytes());
        });
  }

  /** Every rank gets what the last one made of the sum. */
  private static void shareOwnOrder(InterceptedCall call) {
    addInOwnOrder(call);
    if (!call.onLastRank()) {
      call.stream().fill(call.output(), (byte) 0, call.bytes());
    }
    call.correct().allReduce(call.output(), call.output(), call.count(), FLOAT, SUM, call.stream());
  }

  /** Between two ranks order changes nothing, but the rule for ties still does. */
  private static void addWithTiesToOdd(MemorySegment sums, MemorySegment terms) {
    for (long i = 0; i < sums.byteSize() / Float.BYTES; i++) {
      double exact = Elements.get(sums, FLOAT, i) + Elements.get(terms, FLOAT, i);
      float nearest = (float) exact;
      boolean isTie = Float.isFinite(nearest) && 2 * Math.abs(exact - nearest) == Math.ulp(nearest);
      Elements.set(sums, FLOAT, i, isTie ? (float) (2 * exact - nearest) : nearest);
    }
  }
}

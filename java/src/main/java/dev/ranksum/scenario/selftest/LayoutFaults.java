package dev.ranksum.scenario.selftest;

import static dev.ranksum.scenario.selftest.PlantedFault.Blame.CULPRIT;
import static dev.ranksum.scenario.selftest.PlantedFault.Blame.NOBODY;
import static dev.ranksum.scenario.selftest.PlantedFault.Blame.VICTIM;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.data.Sizes;
import dev.ranksum.oracle.Fault;
import java.util.List;

/** Faults of sizes, pointers and buffers. */
final class LayoutFaults {
  private static final long BYTES_IN_24_BITS = 16 * Sizes.MIB;
  private static final int VECTOR_BYTES = 16;

  private LayoutFaults() {}

  static List<PlantedFault> all() {
    return List.of(
        new PlantedFault(
            "dropped-tail",
            "a long message is taken for a multiple of 128 elements",
            Fault.NEVER_WRITTEN,
            NOBODY,
            call -> call.count() > 2048 && call.count() % 128 != 0,
            call -> call.reduce(call.count() / 128 * 128, call.type(), call.op())),
        new PlantedFault(
            "few-elements",
            "with fewer elements than ranks, the rank that has no share is left out",
            Fault.MISSING_RANK,
            CULPRIT,
            call ->
                call.is(ElementType.INT64, ReduceOp.SUM)
                    && call.isSmall()
                    && call.count() < call.correct().size(),
            ValueFaults::dropLastRank),
        new PlantedFault(
            "odd-share",
            "the second half of a long message of odd length is one element off",
            Fault.DISPLACED,
            VICTIM,
            call -> call.bytes() > 256 * Sizes.KIB && call.count() % 2 == 1,
            call -> call.reduceThen(() -> call.shift(call.count() / 2, 1024, 1))),
        new PlantedFault(
            "narrow-size",
            "the size is held in 24 bits",
            Fault.NEVER_WRITTEN,
            NOBODY,
            call -> call.bytes() > BYTES_IN_24_BITS,
            call ->
                call.reduce(
                    call.bytes() % BYTES_IN_24_BITS / call.type().bytes(), call.type(), call.op())),
        new PlantedFault(
            "misaligned",
            "input and output are taken to be aligned alike",
            Fault.DISPLACED,
            VICTIM,
            call -> call.isOrdinary() && (call.input() - call.output()) % VECTOR_BYTES != 0,
            call -> call.reduceThen(() -> call.shift(0, call.count() - 1, 1))),
        new PlantedFault(
            "write-past-end",
            "one rank rounds its last store up to 16 bytes",
            Fault.GUARD_OVERRUN,
            VICTIM,
            call -> call.type().bits() == Short.SIZE && call.bytes() % VECTOR_BYTES == Short.BYTES,
            call -> call.reduceThen(() -> zero(call, call.output() + call.bytes(), 14))),
        new PlantedFault(
            "write-before-start",
            "one rank rounds its first store down to 16 bytes",
            Fault.GUARD_OVERRUN,
            VICTIM,
            call -> call.count() > 0 && call.output() % VECTOR_BYTES == 12,
            call -> call.reduceThen(() -> zero(call, call.output() - 12, 12))),
        new PlantedFault(
            "empty-message",
            "a call of no elements writes one",
            Fault.GUARD_OVERRUN,
            VICTIM,
            call -> call.count() == 0,
            call -> call.reduceThen(() -> zero(call, call.output(), call.type().bytes()))),
        new PlantedFault(
            "input-as-scratch",
            "one rank keeps a partial result in its input",
            Fault.INPUT_DAMAGED,
            VICTIM,
            call -> !call.inPlace() && call.bytes() > 8 * Sizes.KIB,
            call -> call.reduceThen(() -> call.stream().copy(call.input(), call.output(), 256))),
        new PlantedFault(
            "in-place-twice",
            "in place, one rank's contribution is added twice",
            Fault.DOUBLED_RANK,
            CULPRIT,
            call -> call.inPlace() && call.isSmallSum(),
            call -> call.reduceChanged(() -> ValueFaults.map(call, call.input(), x -> 2 * x))),
        new PlantedFault(
            "registered-buffer",
            "one rank maps the communicator's own buffer wrongly, and reads zeros",
            Fault.ZEROED,
            VICTIM,
            call -> call.history().inOwnBuffer(),
            call -> call.reduceThen(() -> zero(call, call.output(), call.bytes()))));
  }

  private static void zero(InterceptedCall call, long address, long bytes) {
    call.stream().fill(address, (byte) 0, bytes);
  }
}

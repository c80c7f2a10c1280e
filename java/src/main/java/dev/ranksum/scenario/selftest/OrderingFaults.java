package dev.ranksum.scenario.selftest;

import static dev.ranksum.scenario.selftest.PlantedFault.Blame.CULPRIT;
import static dev.ranksum.scenario.selftest.PlantedFault.Blame.NOBODY;
import static dev.ranksum.scenario.selftest.PlantedFault.Blame.VICTIM;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.ranksum.oracle.Fault;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** Faults of graphs, counters, timing and lifetimes. No single call shows any of them. */
final class OrderingFaults {
  /** Needs as many ranks as the sweep splits. */
  static final String SUBSET_FAULT = "subset";

  private static final long PATIENCE_NANOS = Duration.ofMillis(40).toNanos();

  private OrderingFaults() {}

  static List<PlantedFault> all() {
    return List.of(
        new PlantedFault(
            "frozen-flag",
            "capture freezes the flag, so a replay gives the result of the one before",
            Fault.STALE_RESULT,
            NOBODY,
            OrderingFaults::isInGraph,
            call -> {
              call.reduce();
              lagFromRun(call, call.output(), 2);
            }),
        new PlantedFault(
            "old-graph",
            "from its 200th replay a graph sends one rank's previous input",
            Fault.STALE_INPUT,
            CULPRIT,
            OrderingFaults::isInGraph,
            call -> call.reduceChanged(() -> lagFromRun(call, call.input(), 200))),
        new PlantedFault(
            "torn-line",
            "once in 300 calls, one rank sees a flag before its 128 bytes of data",
            Fault.STALE_RESULT,
            VICTIM,
            call -> call.repeats() && call.history().number() % 300 == 0,
            call -> call.reduceThen(() -> call.restoreEarlier(call.count() / 64 * 32, 32))),
        new PlantedFault(
            "early-read",
            "once in 500 calls, peers read one rank's input before it is written",
            Fault.STALE_INPUT,
            CULPRIT,
            call -> call.repeats() && call.history().number() % 500 == 0,
            OrderingFaults::sendEarlierInput),
        new PlantedFault(
            "flipped-bit",
            "once in 700 calls, one bit of one element flips on one rank",
            Fault.FLIPPED_BIT,
            VICTIM,
            call -> call.isOrdinary() && call.history().number() % 700 == 0,
            call -> call.reduceThen(() -> call.edit(call.output(), OrderingFaults::flipBit))),
        new PlantedFault(
            "counter-wrap",
            "a 12-bit call counter wraps, and one rank takes the next calls for done",
            Fault.NEVER_WRITTEN,
            VICTIM,
            call -> call.isSmall() && call.history().number() / 2 == 2048,
            InterceptedCall::reduceUnwritten),
        new PlantedFault(
            "size-change",
            "after a longer message, one rank reads a slot that the longer one left",
            Fault.STALE_RESULT,
            VICTIM,
            call -> call.isOrdinary() && call.history().earlierCount() > 8 * call.count(),
            call -> call.reduceThen(() -> call.restoreEarlier(0, call.count()))),
        new PlantedFault(
            "impatient",
            "a rank that has waited 40 ms for a peer goes on without it",
            Fault.OWN_INPUT,
            NOBODY,
            InterceptedCall::isOrdinary,
            OrderingFaults::giveUpWaiting),
        new PlantedFault(
            "stream-change",
            "a call on another stream does not wait for the one before",
            Fault.STALE_INPUT,
            CULPRIT,
            call -> call.repeats() && call.history().changedStream(),
            OrderingFaults::sendEarlierInput),
        new PlantedFault(
            "shared-scratch",
            "two communicators share scratch, and one reads the other's result",
            Fault.STALE_RESULT,
            VICTIM,
            call -> call.repeats() && call.history().changedCommunicator() && isWarm(call),
            call -> call.reduceThen(() -> call.restoreEarlier(0, call.count()))),
        new PlantedFault(
            "recycled-semaphore",
            "a communicator made after another was destroyed misses a rank in its first call",
            Fault.MISSING_RANK,
            CULPRIT,
            call ->
                call.isOrdinary()
                    && call.history().followsDestroyed()
                    && call.history().number() == 1,
            ValueFaults::dropLastRank),
        new PlantedFault(
            SUBSET_FAULT,
            "a communicator over some of the ranks leaves its last one out",
            Fault.MISSING_RANK,
            NOBODY,
            call -> call.isOrdinary() && call.history().inSubset(),
            ValueFaults::dropLastRank),
        new PlantedFault(
            "long-group",
            "one rank drops the calls of a group after the 16th",
            Fault.NEVER_WRITTEN,
            VICTIM,
            call -> call.isSmall() && call.history().inGroup() > 16,
            InterceptedCall::reduceUnwritten));
  }

  private static boolean isInGraph(InterceptedCall call) {
    return call.isSmallSum() && call.stream().isCapturing();
  }

  private static boolean isWarm(InterceptedCall call) {
    return call.history().number() > 1;
  }

  private static void sendEarlierInput(InterceptedCall call) {
    call.reduceChanged(
        () -> call.stream().copy(call.input(), call.memory().earlierInput(), call.bytes()));
  }

  private static void flipBit(MemorySegment output, MemorySegment unusedInput) {
    long highMantissaByte = output.byteSize() / 8 * 4 + 2;
    output.set(JAVA_BYTE, highMantissaByte, (byte) (output.get(JAVA_BYTE, highMantissaByte) ^ 4));
  }

  /** From its {@code firstRun} on, a captured call has at the address what its last run had. */
  private static void lagFromRun(InterceptedCall call, long address, int firstRun) {
    AtomicLong runs = new AtomicLong();
    List<byte[]> kept = new ArrayList<>();
    call.edit(
        address,
        (values, _) -> {
          kept.add(values.toArray(JAVA_BYTE));
          if (runs.incrementAndGet() > 1) {
            byte[] earlier = kept.removeFirst();
            if (runs.get() >= firstRun) {
              values.copyFrom(MemorySegment.ofArray(earlier));
            }
          }
        });
  }

  private static void giveUpWaiting(InterceptedCall call) {
    AtomicLong start = new AtomicLong();
    call.stream().hostCall(() -> start.set(System.nanoTime()));
    call.reduce();
    call.edit(
        call.output(),
        (output, input) -> {
          if (System.nanoTime() - start.get() > PATIENCE_NANOS) {
            output.copyFrom(input);
          }
        });
  }
}

package dev.ranksum.scenario.timing;

import dev.ranksum.call.Accuracy;
import dev.ranksum.execute.CaseOutcome;
import dev.ranksum.oracle.CheckedCall;
import dev.ranksum.oracle.GuardedBuffers;
import dev.ranksum.oracle.Placement;
import dev.ranksum.report.CaseResult;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A loop of equal calls, laid out so that its results can be judged after it has been timed.
 *
 * @param checked what the oracle prepares and judges
 * @param isInPlace if so, running the loop again on the same data gives other results
 * @param toSpare see {@link #withSpare}; 0 if no call uses a spare slot
 */
@SuppressWarnings("ArrayRecordComponent") // Loops are never compared.
public record CallLoop(
    TimedCall each,
    List<CheckedCall> checked,
    long[] inputs,
    long[] outputs,
    int length,
    boolean isInPlace,
    long toSpare) {
  /** Adjacent slots stay aligned only if their size is a multiple of this. */
  public static final int VECTOR_BYTES = 16;

  /**
   * Calls of an element-wise collective that take adjacent slots of one buffer in turn. The oracle
   * sees all slots as one long call, so each gets data of its own.
   */
  public static CallLoop adjacent(
      GuardedBuffers buffers,
      TimedCall each,
      Placement placement,
      Accuracy accuracy,
      int slots,
      int length) {
    CheckedCall all =
        buffers
            .call(each.withCount(each.call().count() * slots).workload(), placement)
            .under(accuracy);
    return new CallLoop(
        each,
        List.of(all),
        spaced(all.input(), each, slots),
        spaced(all.output(), each, slots),
        length,
        placement.inPlace(),
        0);
  }

  /** Calls that take these buffers in turn. */
  public static CallLoop separate(
      List<GuardedBuffers> buffers,
      TimedCall each,
      Placement placement,
      Accuracy accuracy,
      int length) {
    List<CheckedCall> data =
        buffers.stream().map(own -> own.call(each.workload(), placement).under(accuracy)).toList();
    return new CallLoop(
        each,
        data,
        data.stream().mapToLong(CheckedCall::input).toArray(),
        data.stream().mapToLong(CheckedCall::output).toArray(),
        length,
        placement.inPlace(),
        0);
  }

  /** Calls whose input is their output, for a collective that gives that no meaning to judge. */
  public static CallLoop overlapping(long address, TimedCall each, int slots, int length) {
    long[] both = spaced(address, each, slots);
    return new CallLoop(each, List.of(), both, both, length, true, 0);
  }

  /** One call that is not judged. */
  static CallLoop once(TimedCall each, long input, long output) {
    return new CallLoop(each, List.of(), new long[] {input}, new long[] {output}, 1, false, 0);
  }

  private static long[] spaced(long first, TimedCall each, int slots) {
    return IntStream.range(0, slots).mapToLong(i -> first + i * each.room()).toArray();
  }

  /**
   * In place, a second call on a slot would start from the first one's result. So only the last
   * calls use the judged slots, and the others run in spare ones this many bytes further on.
   */
  public CallLoop withSpare(long distance) {
    return new CallLoop(each, checked, inputs, outputs, length, isInPlace, distance);
  }

  /** How many of the loop's results the oracle sees as one call. */
  int callsInOne() {
    return inputs.length / checked.size();
  }

  /** Notes what a failure's indices mean, where they are not those of a single call. */
  public void explainIndices(CaseOutcome outcome, CaseResult.Builder result) {
    if (outcome.failed() && callsInOne() > 1) {
      result.note(
          "indices run through %d adjacent calls of %d elements"
              .formatted(callsInOne(), each.call().count()));
    }
  }

  long firstInput() {
    return inputs[0];
  }

  long firstOutput() {
    return outputs[0];
  }

  /** Queues the calls numbered {@code from} up to {@code to}. Allocates nothing. */
  public void queue(TimedStep step, int from, int to) {
    for (int call = from; call < to; call++) {
      int slot = call % inputs.length;
      // A branch that the warm-up never took would send this loop back to the interpreter.
      long shift = toSpare * Math.min(1, Math.max(0, length - inputs.length - call));
      step.queue(inputs[slot] + shift, outputs[slot] + shift);
    }
    step.end();
  }
}

package dev.ranksum.scenario.timing;

import dev.ranksum.oracle.CheckedCall;
import dev.ranksum.oracle.GuardedBuffers;
import dev.ranksum.oracle.Placement;
import dev.ranksum.oracle.Workload;
import java.util.List;
import java.util.stream.IntStream;

/** A loop of equal calls, laid out so that its results can be judged after it has been timed. */
public final class CallLoop {
  private final Workload each;
  private final List<CheckedCall> data;
  private final long[] inputs;
  private final long[] outputs;
  private final int length;
  private final int unjudged;
  private final long spare;

  private CallLoop(
      Workload each,
      List<CheckedCall> data,
      long[] inputs,
      long[] outputs,
      int length,
      long spare) {
    this.each = each;
    this.data = data;
    this.inputs = inputs;
    this.outputs = outputs;
    this.length = length;
    this.spare = spare;
    unjudged = spare == 0 ? 0 : length - inputs.length;
  }

  /**
   * Calls that take adjacent slots of one buffer in turn. A reduction works element by element, so
   * the oracle sees all slots as one long call, and each slot gets data of its own.
   *
   * @param spare in place, room for as many slots again. A second call on a slot would reduce the
   *     first one's result, so only the last calls use the judged slots and the others run here
   */
  public static CallLoop rotating(
      GuardedBuffers buffers,
      long spare,
      Workload each,
      Placement placement,
      int slots,
      int length) {
    CheckedCall all =
        buffers.call(
            new Workload(each.pattern(), each.type(), each.op(), each.count() * slots), placement);
    return new CallLoop(
        each,
        List.of(all),
        IntStream.range(0, slots).mapToLong(i -> all.input() + i * each.bytes()).toArray(),
        IntStream.range(0, slots).mapToLong(i -> all.output() + i * each.bytes()).toArray(),
        length,
        placement.inPlace() ? spare + (long) placement.inputOffset() * each.type().bytes() : 0);
  }

  /** One call in each of the buffers. */
  public static CallLoop separate(
      List<GuardedBuffers> buffers, Workload each, Placement placement) {
    List<CheckedCall> data = buffers.stream().map(own -> own.call(each, placement)).toList();
    return new CallLoop(
        each,
        data,
        data.stream().mapToLong(CheckedCall::input).toArray(),
        data.stream().mapToLong(CheckedCall::output).toArray(),
        data.size(),
        0);
  }

  /** What each call reduces. */
  public Workload each() {
    return each;
  }

  public int length() {
    return length;
  }

  /** How many results there are to judge after the loop. */
  int results() {
    return inputs.length;
  }

  long firstInput() {
    return inputs[0];
  }

  long firstOutput() {
    return outputs[0];
  }

  /** Whether running the loop again on the same data gives the same results. */
  boolean isRepeatable() {
    return inputs[0] != outputs[0];
  }

  /** What the oracle prepares and judges. */
  List<CheckedCall> checked() {
    return data;
  }

  /** Queues the calls numbered {@code from} up to {@code to}. Allocates nothing. */
  void queue(TimedStep step, int from, int to) {
    for (int call = from; call < to; call++) {
      int slot = call % inputs.length;
      if (call < unjudged) {
        long address = spare + slot * each.bytes();
        step.queue(address, address);
      } else {
        step.queue(inputs[slot], outputs[slot]);
      }
    }
  }
}

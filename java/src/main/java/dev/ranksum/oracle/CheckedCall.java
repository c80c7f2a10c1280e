package dev.ranksum.oracle;

import dev.ranksum.device.Stream;

/** An all-reduce laid out in guarded buffers. */
public final class CheckedCall {
  private final GuardedBuffers buffers;
  private final CallDispatcher dispatcher;
  private final CallLog.Shape shape;
  private final long input;
  private final long output;

  CheckedCall(
      GuardedBuffers buffers,
      CallDispatcher dispatcher,
      Workload workload,
      long input,
      long output) {
    this.buffers = buffers;
    this.dispatcher = dispatcher;
    this.input = input;
    this.output = output;
    shape = new CallLog.Shape(workload, input == output);
  }

  public Workload workload() {
    return shape.workload();
  }

  /** The input's device address. */
  public long input() {
    return input;
  }

  /** The output's device address; the input's, if in place. */
  public long output() {
    return output;
  }

  /** Queues one kernel that writes fresh input, poison and guards, on every replay if captured. */
  public void prepare(Stream stream) {
    dispatcher.prepare(stream, this);
  }

  /**
   * Queues one kernel that judges the call, on every replay if captured.
   *
   * @throws IllegalStateException unless this is what its buffers were last prepared for, and it
   *     has not been judged since
   */
  public void judge(Stream stream) {
    dispatcher.judge(stream, this);
  }

  CallLog.Shape shape() {
    return shape;
  }

  long slot() {
    return buffers.slot();
  }

  void markPrepared() {
    buffers.hold(this);
  }

  void markJudged() {
    buffers.release(this);
  }

  boolean isLaidOutAs(CheckedCall other) {
    return input == other.input && output == other.output && shape.equals(other.shape);
  }
}

package dev.ranksum.oracle;

import dev.ranksum.device.Stream;

/** A call laid out in guarded buffers. */
public final class CheckedCall {
  private final GuardedBuffers buffers;
  private final CallDispatcher dispatcher;
  private final CallLog.Shape shape;
  private final CallLayout layout;
  private final long input;
  private final long output;

  CheckedCall(
      GuardedBuffers buffers,
      CallDispatcher dispatcher,
      CallLog.Shape shape,
      CallLayout layout,
      long input,
      long output) {
    this.buffers = buffers;
    this.dispatcher = dispatcher;
    this.layout = layout;
    this.input = input;
    this.output = output;
    this.shape = shape;
  }

  public Workload workload() {
    return shape.workload();
  }

  /** The input's device address. */
  public long input() {
    return input;
  }

  /** The output's device address. In place, one of the two buffers lies within the other. */
  public long output() {
    return output;
  }

  /** Queues the writing of fresh input, poison and guards, on every replay if captured. */
  public void prepare(Stream stream) {
    dispatcher.prepare(stream, this);
  }

  /**
   * Queues the judgement of the call, on every replay if captured.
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

  CallLayout layout() {
    return layout;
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

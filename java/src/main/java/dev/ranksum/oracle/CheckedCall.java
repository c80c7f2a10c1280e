package dev.ranksum.oracle;

import dev.ranksum.call.Accuracy;
import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Stream;

/** A call laid out in guarded buffers. In place, input or output lies within the other. */
public record CheckedCall(
    GuardedBuffers buffers,
    CallDispatcher dispatcher,
    CallLog.Shape shape,
    CallLayout layout,
    long input,
    long output,
    boolean isOverlapped) {

  /**
   * The same call, for a library that promises this accuracy and not strict exactness.
   *
   * @throws RanksumException unsupported, on every rank alike, if no inputs of this type and
   *     operation would show the loss of a rank
   */
  public CheckedCall under(Accuracy accuracy) {
    CallLog.Shape relaxed =
        accuracy.equals(shape.accuracy())
            ? shape
            : new CallLog.Shape(workload(), shape.inPlace(), accuracy);
    dispatcher.requireJudgeable(relaxed);
    return new CheckedCall(buffers, dispatcher, relaxed, layout, input, output, isOverlapped);
  }

  /**
   * The same call between kernels that overlap it, from sm_90 on: the one that writes the input
   * lets the next start early, and the one that reads the output starts as soon as it may, if it is
   * small.
   */
  public CheckedCall overlapped() {
    return new CheckedCall(buffers, dispatcher, shape, layout, input, output, true);
  }

  public Workload workload() {
    return shape.workload();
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

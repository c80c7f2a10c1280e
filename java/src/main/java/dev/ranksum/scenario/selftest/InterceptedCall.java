package dev.ranksum.scenario.selftest;

import dev.ranksum.call.Call;
import dev.ranksum.collective.Communicator;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.Stream;
import java.lang.foreign.MemorySegment;
import java.util.function.BiConsumer;

/**
 * A call as a library sees it, and the ways to spoil it. Each of those is queued on the call's
 * stream, so it works on either device and in a graph.
 */
record InterceptedCall(
    Communicator correct,
    FaultMemory memory,
    long input,
    long output,
    Call call,
    Stream stream,
    History history) {

  /**
   * What led up to a call.
   *
   * @param number among its communicator's calls outside graphs, from 1
   * @param inGroup its position in a group from 1, or 0
   * @param earlierCount that of the call before, if it was made outside a graph, with the same type
   *     and operation, and was short enough to remember; else -1
   */
  record History(
      long number,
      int inGroup,
      long earlierCount,
      boolean changedStream,
      boolean changedCommunicator,
      boolean followsDestroyed,
      boolean inSubset,
      boolean inOwnBuffer) {}

  long count() {
    return call.count();
  }

  ElementType type() {
    return call.type();
  }

  ReduceOp op() {
    return call.op();
  }

  /** Of its longer buffer. */
  long bytes() {
    return call.room(correct.size());
  }

  long inputBytes() {
    return call.collective().inputCount(call, correct.rank(), correct.size()) * type().bytes();
  }

  long outputBytes() {
    return call.collective().outputCount(call, correct.rank(), correct.size()) * type().bytes();
  }

  boolean inPlace() {
    return call.isInPlace(input, output, correct.rank());
  }

  boolean isSmall() {
    return count() > 0 && bytes() <= FaultMemory.ROOM;
  }

  boolean is(ElementType otherType, ReduceOp otherOp) {
    return type() == otherType && op() == otherOp;
  }

  /** A small float sum of at least one cache line, out of place and outside a graph. */
  boolean isOrdinary() {
    return isSmallSum() && !inPlace() && !stream.isCapturing();
  }

  boolean isSmallSum() {
    return is(ElementType.FLOAT, ReduceOp.SUM) && isSmall() && count() >= 32;
  }

  /** An ordinary call just like the one before. */
  boolean repeats() {
    return isOrdinary() && history.earlierCount() == count();
  }

  boolean onLastRank() {
    return correct.rank() == correct.size() - 1;
  }

  /** As much of this call as there is room to edit. */
  InterceptedCall head() {
    long elements = Math.min(count(), FaultMemory.ROOM / type().bytes());
    return new InterceptedCall(
        correct, memory, input, output, Call.allReduce(type(), op(), elements), stream, history);
  }

  void reduce() {
    correct.enqueue(call, input, output, stream);
  }

  void reduce(long asCount, ElementType asType, ReduceOp asOp) {
    correct.allReduce(input, output, asCount, asType, asOp, stream);
  }

  /** Reduces, then on the last rank does {@code damage}. */
  void reduceThen(Runnable damage) {
    reduce();
    if (onLastRank()) {
      damage.run();
    }
  }

  /** Reduces, with what {@code change} makes of the last rank's input. */
  void reduceChanged(Runnable change) {
    if (onLastRank()) {
      change.run();
    }
    reduce();
    if (onLastRank() && !inPlace()) {
      stream.copy(input, memory.input(), inputBytes());
    }
  }

  /** Reduces, but the last rank's output stays as it was. */
  void reduceUnwritten() {
    stream.copy(memory.spare(), output, bytes());
    reduceThen(() -> stream.copy(output, memory.spare(), bytes()));
  }

  /** Puts back a part of the result of the call before. */
  void restoreEarlier(long first, long elements) {
    long offset = first * type().bytes();
    stream.copy(output + offset, memory.earlierOutput() + offset, elements * type().bytes());
  }

  /** Moves a part of the output down by {@code distance} elements. */
  void shift(long first, long elements, long distance) {
    int width = type().bytes();
    stream.copy(memory.spare(), output + (first + distance) * width, elements * width);
    stream.copy(output + first * width, memory.spare(), elements * width);
  }

  /** Has the host change a small call's input or output. It is also shown the input as given. */
  void edit(long address, BiConsumer<MemorySegment, MemorySegment> change) {
    MemorySegment edited = memory.pinned.segment().asSlice(0, bytes());
    MemorySegment given = memory.pinned.segment().asSlice(FaultMemory.ROOM, bytes());
    stream.copy(memory.pinned.address(), address, bytes());
    stream.copy(memory.pinned.address() + FaultMemory.ROOM, memory.input(), bytes());
    stream.hostCall(() -> change.accept(edited, given));
    stream.copy(address, memory.pinned.address(), bytes());
  }
}

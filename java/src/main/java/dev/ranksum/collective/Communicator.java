package dev.ranksum.collective;

import dev.ranksum.call.AllReduce;
import dev.ranksum.call.Call;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Graph;
import dev.ranksum.device.Stream;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;
import java.util.function.Supplier;

/**
 * Collectives among a fixed set of ranks. Every rank makes the same calls in the same order, from
 * one thread at a time. Calls take effect in that order, whichever streams they are on.
 */
public interface Communicator extends AutoCloseable {
  int rank();

  int size();

  /**
   * Queues an all-reduce of {@code count} elements between two element-aligned device addresses,
   * which are equal or do not overlap.
   *
   * @throws dev.ranksum.data.RanksumException of kind UNSUPPORTED if the back end refuses the call
   */
  void allReduce(long input, long output, long count, ElementType type, ReduceOp op, Stream stream);

  /**
   * Queues a call of any collective, as {@link #allReduce} does. Unless overridden, it refuses all
   * others.
   */
  default void enqueue(Call call, long input, long output, Stream stream) {
    if (!(call.collective() instanceof AllReduce)) {
      throw RanksumException.unsupported("the back end has no " + call.collective().label());
    }
    allReduce(input, output, call.count(), call.type(), call.op(), stream);
  }

  /** Submits the calls that {@code calls} makes as one group, queued when this returns. */
  default void group(Runnable calls) {
    calls.run();
  }

  /**
   * Collective, as is closing the buffer. Memory that the back end may reduce without copies. All
   * ranks must then pass the same buffers, at the same offsets, to a call.
   */
  Buffer allocate(long bytes);

  /** As {@link #allocate}, but never a symmetric window, where the back end tells the two apart. */
  default Buffer allocateLocal(long bytes) {
    return allocate(bytes);
  }

  /** The library's own allocator of plain, unregistered memory, if it recommends one. */
  default Optional<LongFunction<Buffer>> plainAllocator() {
    return Optional.empty();
  }

  /**
   * Runs {@code work}, in whose sums of this type this rank's input counts {@code factor} times:
   * NCCL's pre-multiplied sum. The work waits for its calls to end.
   */
  default void withInputFactor(ElementType type, int factor, Runnable work) {
    throw RanksumException.unsupported("the back end has no mulsum");
  }

  /** Surrounds each capture of this communicator's calls, for work before and after it. */
  default Graph capture(Supplier<Graph> recording) {
    return recording.get();
  }

  /** Whether calls must have run once outside a graph before they are captured. */
  default boolean needsWarmUp() {
    return false;
  }

  /** The name of the algorithm that such a call would run, or "default" if that is unknown. */
  default String algorithm(long input, long output, long count, ElementType type, ReduceOp op) {
    return "default";
  }

  /** The same for a call of any collective. */
  default String algorithm(Call call, long input, long output) {
    return call.collective() instanceof AllReduce
        ? algorithm(input, output, call.count(), call.type(), call.op())
        : "default";
  }

  /** Message sizes in bytes at which packets, slices, chunks, pieces or algorithms change. */
  default List<Long> boundaries(ElementType type) {
    return List.of();
  }

  /**
   * Throws if queued work has failed or timed out. Outputs mean nothing until the stream is idle
   * and this has returned. It never waits for the device.
   */
  default void checkHealth() {}

  /**
   * Collective. Queued calls must have ended. Graphs that hold its calls cannot be launched again.
   */
  @Override
  void close();
}

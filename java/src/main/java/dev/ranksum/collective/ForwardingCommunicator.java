package dev.ranksum.collective;

import dev.ranksum.call.Call;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Graph;
import dev.ranksum.device.Stream;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;
import java.util.function.Supplier;

/** A communicator around another. Every call arrives at {@link #enqueue}. */
public abstract class ForwardingCommunicator implements Communicator {
  protected final Communicator inner;

  protected ForwardingCommunicator(Communicator inner) {
    this.inner = inner;
  }

  @Override
  public abstract void enqueue(Call call, long input, long output, Stream stream);

  @Override
  public final void allReduce(
      long input, long output, long count, ElementType type, ReduceOp op, Stream stream) {
    enqueue(Call.allReduce(type, op, count), input, output, stream);
  }

  @Override
  public int rank() {
    return inner.rank();
  }

  @Override
  public int size() {
    return inner.size();
  }

  @Override
  public void group(Runnable calls) {
    inner.group(calls);
  }

  @Override
  public Buffer allocate(long bytes) {
    return inner.allocate(bytes);
  }

  @Override
  public Buffer allocateLocal(long bytes) {
    return inner.allocateLocal(bytes);
  }

  @Override
  public Optional<LongFunction<Buffer>> plainAllocator() {
    return inner.plainAllocator();
  }

  @Override
  public void withInputFactor(ElementType type, int factor, Runnable work) {
    inner.withInputFactor(type, factor, work);
  }

  @Override
  public Graph capture(Supplier<Graph> recording) {
    return inner.capture(recording);
  }

  @Override
  public boolean needsWarmUp() {
    return inner.needsWarmUp();
  }

  @Override
  public String algorithm(long input, long output, long count, ElementType type, ReduceOp op) {
    return inner.algorithm(input, output, count, type, op);
  }

  @Override
  public String algorithm(Call call, long input, long output) {
    return inner.algorithm(call, input, output);
  }

  @Override
  public List<Long> boundaries(ElementType type) {
    return inner.boundaries(type);
  }

  @Override
  public void checkHealth() {
    inner.checkHealth();
  }

  @Override
  public void close() {
    inner.close();
  }
}

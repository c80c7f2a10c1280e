package dev.ranksum.scenario.selftest;

import dev.ranksum.collective.Backend;
import dev.ranksum.collective.CallOrder;
import dev.ranksum.collective.Communicator;
import dev.ranksum.collective.CommunicatorOptions;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Device;
import dev.ranksum.device.Stream;
import dev.ranksum.job.Ranks;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A correct back end with a fault planted in it. Nothing that it says of itself gives that away.
 */
final class FaultyBackend implements Backend {
  private final Backend correct;
  private final PlantedFault fault;
  private final FaultMemory memory;
  private final CallOrder order;
  private @Nullable InterceptedCall earlier;
  private boolean hasDestroyedOne;
  private boolean hasStruck;

  FaultyBackend(Backend correct, PlantedFault fault, Device device) {
    this.correct = correct;
    this.fault = fault;
    memory = new FaultMemory(device);
    order = new CallOrder(device);
  }

  @Override
  public String name() {
    return correct.name();
  }

  @Override
  public List<String> algorithms(Ranks ranks) {
    return correct.algorithms(ranks);
  }

  @Override
  public boolean hasFlags() {
    return correct.hasFlags();
  }

  @Override
  public Communicator open(Ranks ranks, Device device, CommunicatorOptions options) {
    return new FaultyCommunicator(correct.open(ranks, device, options));
  }

  boolean hasStruck() {
    return hasStruck;
  }

  /** Its communicators must have been closed. */
  void close() {
    order.close();
    memory.close();
  }

  private final class FaultyCommunicator implements Communicator {
    private final Communicator inner;
    private final boolean followsDestroyed = hasDestroyedOne;
    private final List<Buffer> own = new ArrayList<>();
    private long calls;
    private int inGroup = -1;

    FaultyCommunicator(Communicator inner) {
      this.inner = inner;
    }

    @Override
    public void allReduce(
        long input, long output, long count, ElementType type, ReduceOp op, Stream stream) {
      order.enter(stream);
      InterceptedCall call =
          new InterceptedCall(
              inner,
              memory,
              input,
              output,
              count,
              type,
              op,
              stream,
              history(input, type, op, stream));
      long remembered = call.isSmall() ? call.bytes() : 0;
      stream.copy(memory.input(), input, remembered);
      if (fault.when().test(call)) {
        fault.action().accept(call);
        hasStruck = true;
      } else {
        call.reduce();
      }
      stream.copy(memory.earlierInput(), memory.input(), remembered);
      stream.copy(memory.earlierOutput(), output, remembered);
      earlier = stream.isCapturing() ? null : call;
    }

    private InterceptedCall.History history(
        long input, ElementType type, ReduceOp op, Stream stream) {
      InterceptedCall before = earlier;
      return new InterceptedCall.History(
          stream.isCapturing() ? 0 : ++calls,
          inGroup < 0 ? 0 : ++inGroup,
          before != null && before.is(type, op) && before.isSmall() ? before.count() : -1,
          before != null && !before.stream().equals(stream),
          before != null && !before.correct().equals(inner),
          followsDestroyed,
          own.stream().anyMatch(b -> input >= b.address() && input < b.address() + b.bytes()));
    }

    /** The calls go one by one, as a fault's work must lie between them in the stream. */
    @Override
    public void group(Runnable grouped) {
      inGroup = 0;
      try {
        grouped.run();
      } finally {
        inGroup = -1;
      }
    }

    @Override
    public Buffer allocate(long bytes) {
      own.add(inner.allocate(bytes));
      return own.getLast();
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
    public String algorithm(long input, long output, long count, ElementType type, ReduceOp op) {
      return inner.algorithm(input, output, count, type, op);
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
      hasDestroyedOne = true;
    }
  }
}

package dev.ranksum.scenario.selftest;

import dev.ranksum.call.Call;
import dev.ranksum.collective.Backend;
import dev.ranksum.collective.CallOrder;
import dev.ranksum.collective.Communicator;
import dev.ranksum.collective.CommunicatorOptions;
import dev.ranksum.collective.Contract;
import dev.ranksum.collective.ForwardingBackend;
import dev.ranksum.collective.ForwardingCommunicator;
import dev.ranksum.collective.norm.SeparateNorm;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Device;
import dev.ranksum.device.Stream;
import dev.ranksum.job.Ranks;
import dev.ranksum.oracle.Fault;
import dev.ranksum.scenario.Session;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A correct back end with a fault planted in it. Nothing that it says of itself gives that away.
 */
final class FaultyBackend extends ForwardingBackend {
  private final PlantedFault fault;
  private final FaultMemory memory;
  private final CallOrder order;
  private final int jobRanks;
  private @Nullable InterceptedCall earlier;
  private boolean hasDestroyedOne;
  private boolean hasStruck;

  FaultyBackend(Backend correct, PlantedFault fault, Session session) {
    super(correct);
    this.fault = fault;
    jobRanks = session.ranks().size();
    memory = new FaultMemory(session.device());
    order = new CallOrder(session.device());
  }

  @Override
  public Communicator open(Ranks ranks, Device device, CommunicatorOptions options) {
    Communicator correct =
        new SeparateNorm(inner.open(ranks, device, options), ranks, device, () -> {});
    return new FaultyCommunicator(correct, ranks.size() < jobRanks);
  }

  /** A library that is only close stays so; any other is held to the fault's promise. */
  @Override
  public Contract contract() {
    Contract own =
        fault.diagnosis() == Fault.NONDETERMINISTIC
            ? inner.contract().promisingSameBits()
            : inner.contract();
    return own.accuracy().isApproximate() ? own : own.promising(fault.accuracy());
  }

  boolean hasStruck() {
    return hasStruck;
  }

  /** Its communicators must have been closed. */
  void close() {
    order.close();
    memory.close();
  }

  private final class FaultyCommunicator extends ForwardingCommunicator {
    private final boolean isSubset;
    private final boolean followsDestroyed = hasDestroyedOne;
    private final List<Buffer> own = new ArrayList<>();
    private long calls;
    private int inGroup = -1;

    FaultyCommunicator(Communicator inner, boolean isSubset) {
      super(inner);
      this.isSubset = isSubset;
    }

    @Override
    public void enqueue(Call made, long input, long output, Stream stream) {
      order.enter(stream);
      InterceptedCall call =
          new InterceptedCall(
              inner, memory, input, output, made, stream, history(made, input, stream));
      long inputBytes = call.isSmall() ? call.inputBytes() : 0;
      stream.copy(memory.input(), input, inputBytes);
      if (fault.when().test(call)) {
        fault.action().accept(call);
        hasStruck = true;
      } else {
        call.reduce();
      }
      stream.copy(memory.earlierInput(), memory.input(), inputBytes);
      stream.copy(memory.earlierOutput(), output, call.isSmall() ? call.outputBytes() : 0);
      earlier = stream.isCapturing() ? null : call;
    }

    private InterceptedCall.History history(Call call, long input, Stream stream) {
      InterceptedCall before = earlier;
      return new InterceptedCall.History(
          stream.isCapturing() ? 0 : ++calls,
          inGroup < 0 ? 0 : ++inGroup,
          before != null && before.is(call.type(), call.op()) && before.isSmall()
              ? before.count()
              : -1,
          before != null && !before.stream().equals(stream),
          before != null && !before.correct().equals(inner),
          followsDestroyed,
          isSubset,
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
    public void close() {
      inner.close();
      hasDestroyedOne = true;
    }
  }
}

package dev.ranksum.collective.python;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ranksum.call.Call;
import dev.ranksum.collective.AbstractCommunicator;
import dev.ranksum.collective.CallOrder;
import dev.ranksum.collective.Refusals;
import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Device;
import dev.ranksum.device.Graph;
import dev.ranksum.device.Stream;
import dev.ranksum.device.support.Buffers;
import dev.ranksum.device.support.ResourceOwner;
import dev.ranksum.job.Ranks;
import java.lang.foreign.MemorySegment;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One object of a Python adapter. On a GPU its methods queue work on the caller's stream. On the
 * host they do the work, so they run once the stream has drained, or on its thread in a graph.
 */
final class PythonCommunicator extends AbstractCommunicator {
  private static final AtomicInteger NUMBERS = new AtomicInteger();

  private record Placed(Call call, long input, long output) {}

  private final PythonBridge python = PythonBridge.get();
  private final int number = NUMBERS.getAndIncrement();
  private final boolean onHost;
  private final CallOrder order;
  private final Refusals refusals;
  private final MethodCalls methods;
  private final WorldService world;
  private final ResourceOwner buffers = new ResourceOwner();
  private final Set<Graph> graphs = Collections.newSetFromMap(new WeakHashMap<>());

  /** A host graph calls nothing until it is replayed, so it goes by the warm-up's refusals. */
  private final Map<Placed, String> declined = new HashMap<>();

  private volatile @Nullable RanksumException replayFailure;
  private boolean capturing;

  /** Collective. */
  PythonCommunicator(
      PythonBackend.Source source, Ranks ranks, Device device, CallOrder order, Refusals refusals) {
    super(ranks, device);

    this.order = order;
    this.refusals = refusals;
    onHost = device.info().onHost();
    methods = new MethodCalls(ranks.rank(), ranks.size());
    world = new WorldService(ranks, device);
    try {
      python.request("open", number, source.file(), source.options(), world.facts());
    } catch (PythonBridge.Declined e) {
      RanksumException refusal = refusals.agree("this communicator", e.reason());
      world.close();
      throw refusal;
    }
    // No rank may write to a peer that is still setting its memory up.
    ranks.barrier();
  }

  @Override
  public void enqueue(Call call, long input, long output, Stream stream) {
    requireOpen();
    if (stream.isCapturing() && !capturing) {
      throw RanksumException.badInput(
          "a graph that holds a Python adapter's calls must be made in Communicator.capture");
    }
    order.enter(stream);
    try {
      if (!onHost) {
        python.call(number, methods.describe(call), input, output, stream.handle());
      } else if (capturing) {
        record(new Placed(call, input, output), stream);
      } else {
        runNow(new Placed(call, input, output), stream);
      }
    } catch (PythonBridge.Declined e) {
      throw refusals.agree(call.toString(), e.reason());
    }
  }

  private void runNow(Placed at, Stream stream) {
    stream.synchronize();
    try {
      python.call(number, methods.describe(at.call), at.input, at.output, 0);
    } catch (PythonBridge.Declined e) {
      declined.put(at, e.reason());
      throw e;
    }
    ranks.watchdog().progress();
  }

  private void record(Placed at, Stream stream) {
    String reason = declined.get(at);
    if (reason != null) {
      throw new PythonBridge.Declined(reason);
    }
    MemorySegment description = methods.describe(at.call);
    Runnable replay = () -> replay(at, description);
    stream.hostCall(() -> ScopedValue.where(WorldService.REPLAYING, true).run(replay));
  }

  private void replay(Placed at, MemorySegment description) {
    // After a failure the ranks are out of step, and more calls would only hide the cause.
    if (replayFailure != null) {
      return;
    }
    try {
      python.call(number, description, at.input, at.output, 0);
      ranks.watchdog().progress();
      return;
    } catch (PythonBridge.Declined e) {
      replayFailure =
          RanksumException.unfit(
              "the adapter refused %s in a graph, but not before: %s"
                  .formatted(at.call, e.reason()),
              "It must treat a call alike each time");
    } catch (RanksumException e) {
      replayFailure = e;
    }
    checkHealth();
  }

  @Override
  public void checkHealth() {
    RanksumException failure = replayFailure;
    if (failure != null) {
      throw failure;
    }
  }

  @Override
  public boolean needsWarmUp() {
    return true;
  }

  @Override
  public Graph capture(Supplier<Graph> recording) {
    requireOpen();
    ask("a graph", "begin_capture", number);
    capturing = true;
    Graph graph;
    try {
      graph = recording.get();
    } catch (PythonBridge.Uncapturable e) {
      endCapture();
      throw refusals.agree("a graph", e.reason());
    } catch (RanksumException e) {
      // After any other failure the ranks are out of step, and the adapter would wait for them.
      if (e.kind() == RanksumException.Kind.UNSUPPORTED) {
        endCapture();
      }
      throw e;
    }
    graphs.add(graph);
    endCapture();
    return graph;
  }

  private void endCapture() {
    capturing = false;
    declined.clear();
    ask("a graph", "end_capture", number);
  }

  @Override
  public Buffer allocate(long bytes) {
    requireOpen();
    Buffers.requireSize(bytes);
    JsonNode own = ask("a buffer of " + bytes + " bytes", "allocate", number, bytes);
    if (own.isNull()) {
      return device.allocate(bytes);
    }
    return Buffers.plain(
        own.asLong(), bytes, buffers.lease(() -> python.request("free", number, own.asLong())));
  }

  private JsonNode ask(String what, Object... request) {
    try {
      return python.request(request);
    } catch (PythonBridge.Declined e) {
      throw refusals.agree(what, e.reason());
    }
  }

  @Override
  protected void release() {
    // NCCL waits for ever to destroy a communicator whose calls a graph holds.
    graphs.forEach(Graph::close);
    // A peer's kernels may read this rank's memory until that peer has come here.
    ranks.barrier();
    buffers.close();
    ask("to close", "close", number);
    world.close();
  }
}

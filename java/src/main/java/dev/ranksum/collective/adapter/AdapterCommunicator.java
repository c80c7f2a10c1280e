package dev.ranksum.collective.adapter;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ranksum.call.Call;
import dev.ranksum.collective.AbstractCommunicator;
import dev.ranksum.collective.CallOrder;
import dev.ranksum.collective.Refusals;
import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Device;
import dev.ranksum.device.Graph;
import dev.ranksum.device.Stream;
import dev.ranksum.job.Ranks;
import dev.ranksum.job.Watchdog;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One state of an adapter. On a GPU its functions queue work on the caller's stream. On the host
 * they do the work, so the stream's thread calls them.
 */
final class AdapterCommunicator extends AbstractCommunicator {
  private final AdapterLibrary library;
  private final boolean onHost;
  private final CallOrder order;
  private final Refusals refusals;
  private final WorldStruct world;
  private final CallStruct asked;
  private final CallStruct running;
  private final Watchdog.Registration whereabouts;
  private final long state;
  private volatile @Nullable String inside;
  private volatile @Nullable RanksumException failure;

  /** Collective. */
  AdapterCommunicator(
      AdapterLibrary library, Ranks ranks, Device device, CallOrder order, Refusals refusals) {
    super(ranks, device);
    this.library = library;

    this.order = order;
    this.refusals = refusals;
    onHost = device.info().onHost();
    asked = new CallStruct(ranks.rank(), ranks.size());
    running = new CallStruct(ranks.rank(), ranks.size());
    world = new WorldStruct(ranks, device);
    whereabouts =
        ranks
            .watchdog()
            .describeWith(() -> Optional.ofNullable(inside).map("inside ranksum_"::concat));
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment made = arena.allocate(JAVA_LONG);
      callWithWorld("create", world.address(), made.address());
      state = made.get(JAVA_LONG, 0);
    }
    // No rank may write to a peer that is still setting its memory up.
    ranks.barrier();
  }

  @Override
  public void enqueue(Call call, long input, long output, Stream stream) {
    requireOpen();
    call.requireRootWithin(size());
    String refusal = refusalOf(call, input, output);
    if (refusal != null) {
      throw refusals.agree(call.toString(), refusal);
    }
    order.enter(stream);
    if (onHost) {
      stream.hostCall(() -> runOnHost(call, input, output));
      return;
    }
    if (stream.isCapturing()) {
      stream.beforeEachReplay(_ -> requireOpen());
    }
    run(call, input, output, stream.handleForCollectives(), stream.isCapturing());
  }

  private @Nullable String refusalOf(Call call, long input, long output) {
    String function = call.collective().label();
    if (!library.has(function)) {
      return "it has no ranksum_" + function;
    }
    return library.has("refusal")
        ? library.call("refusal", state, asked.fill(call, input, output), 0)
        : null;
  }

  private void runOnHost(Call call, long input, long output) {
    requireOpen();
    // After a failure the ranks are out of step, and more calls would only hide the cause.
    if (failure == null) {
      try {
        run(call, input, output, 0, false);
        ranks.watchdog().progress();
      } catch (RanksumException e) {
        failure = e;
        throw e;
      }
    }
  }

  private void run(Call call, long input, long output, long stream, boolean capturing) {
    String function = call.collective().label();
    inside = function;
    String error = library.call(function, state, running.fill(call, input, output), stream);
    inside = null;
    world.rethrow();
    if (error != null) {
      String advice =
          capturing ? ". If no graph can hold it, put graphs = false in its contract" : "";
      throw library.failure(function, " on " + call, error + advice);
    }
  }

  private void callWithWorld(String function, long a, long b) {
    inside = function;
    String error = world.serving(() -> library.call(function, a, b, 0));
    inside = null;
    if (error != null) {
      throw library.failure(function, "", error);
    }
  }

  /** A library may allocate or load on first use, which a capture forbids. */
  @Override
  public boolean needsWarmUp() {
    return !onHost;
  }

  @Override
  public Graph capture(Supplier<Graph> recording) {
    Graph graph = recording.get();
    if (library.has("captured")) {
      callWithWorld("captured", state, 0);
    }
    return graph;
  }

  @Override
  public void checkHealth() {
    RanksumException first = failure;
    if (first != null) {
      throw first;
    }
  }

  @Override
  protected void release() {
    // A peer's kernels may read this rank's memory until that peer has come here.
    ranks.barrier();
    if (library.has("destroy")) {
      callWithWorld("destroy", state, 0);
    }
    world.close();
    whereabouts.close();
  }
}

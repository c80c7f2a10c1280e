package dev.ranksum.oracle;

import dev.ranksum.call.Accuracy;
import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Buffer;
import dev.ranksum.job.Ranks;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** Room for one call at a time, between guard bands. A train of K calls takes K of these. */
public final class GuardedBuffers implements AutoCloseable {
  /** An aligned call's data begins this far into its allocation. */
  public static final int GUARD_BYTES = 256;

  /** What the allocator is asked for beyond the data: two guard bands, and room for an offset. */
  public static final int OVERHEAD_BYTES = 2 * GUARD_BYTES + Placement.LARGEST_OFFSET * Long.BYTES;

  private final Ranks ranks;
  private final CallDispatcher dispatcher;
  private final Scoreboard scoreboard;
  private final long capacity;
  private final Buffer inputs;
  private final @Nullable Buffer outputs;
  private final long slot;
  private @Nullable CheckedCall held;
  private boolean closed;

  GuardedBuffers(
      Ranks ranks,
      CallDispatcher dispatcher,
      Scoreboard scoreboard,
      long capacity,
      boolean inPlaceOnly,
      LongFunction<Buffer> allocator) {
    if (capacity < 0) {
      throw RanksumException.badInput("a buffer cannot have " + capacity + " bytes");
    }
    this.ranks = ranks;
    this.dispatcher = dispatcher;
    this.scoreboard = scoreboard;
    this.capacity = capacity;
    long bytes = Math.addExact(capacity, OVERHEAD_BYTES);
    inputs = allocator.apply(bytes);
    try {
      outputs = inPlaceOnly ? null : allocator.apply(bytes);
    } catch (RuntimeException failure) {
      inputs.close();
      throw failure;
    }
    slot = scoreboard.takeSlot();
  }

  /** Lays a call out in these buffers. Queues nothing; the result can be used many times. */
  public CheckedCall call(Workload workload, Placement placement) {
    CallLog.Shape shape = new CallLog.Shape(workload, placement.inPlace(), Accuracy.STRICT);
    CallLayout layout =
        new CallLayout(workload.call(), placement.inPlace(), ranks.rank(), ranks.size());
    long elementBytes = workload.type().bytes();
    if (workload.call().room(ranks.size()) > capacity) {
      throw RanksumException.badInput(
          workload + " does not fit in buffers of " + capacity + " bytes");
    }
    Buffer target = placement.inPlace() ? inputs : outputs;
    if (target == null) {
      throw RanksumException.badInput("these buffers were allocated for in-place calls only");
    }
    return new CheckedCall(
        this,
        dispatcher,
        shape,
        layout,
        inputs.address()
            + GUARD_BYTES
            + (placement.inputOffset() + layout.inputAt()) * elementBytes,
        target.address()
            + GUARD_BYTES
            + (placement.outputOffset() + layout.outputAt()) * elementBytes,
        false);
  }

  /** Queued work on these buffers must have ended. Closing twice is safe. */
  @Override
  public void close() {
    if (!closed) {
      closed = true;
      scoreboard.returnSlot(slot);
      if (outputs != null) {
        outputs.close();
      }
      inputs.close();
    }
  }

  long slot() {
    requireOpen();
    return slot;
  }

  void hold(CheckedCall call) {
    requireOpen();
    held = call;
  }

  void release(CheckedCall call) {
    requireOpen();
    if (held == null || !held.isLaidOutAs(call)) {
      throw new IllegalStateException("prepare " + call.workload() + " before each judgement");
    }
    held = null;
  }

  private void requireOpen() {
    if (closed) {
      throw new IllegalStateException("the guarded buffers are closed");
    }
  }
}

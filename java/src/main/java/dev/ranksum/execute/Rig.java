package dev.ranksum.execute;

import dev.ranksum.device.Buffer;
import dev.ranksum.device.DelayKernel;
import dev.ranksum.device.Device;
import dev.ranksum.device.Event;
import dev.ranksum.device.Stream;
import dev.ranksum.oracle.Oracle;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** What one rank needs to run cases, whatever the back end: the oracle, streams and buffers. */
public final class Rig {
  final RankContext context;
  final Milestones milestones;
  private final Oracle oracle;
  private final Slots slots;
  private final List<Stream> streams = new ArrayList<>();
  private final Deque<Runnable> releases = new ArrayDeque<>();
  private final Event handover;
  private final DelayKernel delay;
  private @Nullable Gemm gemm;

  public Rig(RankContext context) {
    this(context, context.device().createStream());
    releases.addLast(streams.getFirst()::close);
  }

  /** On a stream that stays the caller's. */
  public Rig(RankContext context, Stream main) {
    this.context = context;
    Device device = context.device();
    streams.add(main);
    oracle = new Oracle(context.ranks(), device, context.seed());
    milestones = new Milestones(context);
    slots = new Slots(context.ranks(), oracle, device::allocate);
    handover = device.createEvent();
    delay = new DelayKernel(device);
    List.<Runnable>of(oracle::close, milestones::close, handover::close, slots::release)
        .forEach(releases::push);
  }

  public Oracle oracle() {
    return oracle;
  }

  /** In plain device memory. */
  public Slots slots() {
    return slots;
  }

  /** In other memory, such as a communicator's. The caller releases them. */
  public Slots slotsIn(LongFunction<Buffer> allocator) {
    return new Slots(context.ranks(), oracle, allocator);
  }

  /** The main stream. */
  public Stream stream() {
    return streams.getFirst();
  }

  /** Stream 0 is the main one. */
  public Stream stream(int index) {
    while (streams.size() <= index) {
      streams.add(context.device().createStream());
      releaseAtEnd(streams.getLast()::close);
    }
    return streams.get(index);
  }

  /** What is queued on {@code later} from now on waits for what is on {@code earlier} now. */
  public void order(Stream earlier, Stream later) {
    if (!earlier.equals(later)) {
      earlier.record(handover);
      later.waitFor(handover);
    }
  }

  public void delay(Stream stream, int micros) {
    delay.queue(stream, 1000L * micros);
  }

  /** Collective until it has once succeeded. */
  public Gemm gemm() {
    if (gemm == null) {
      gemm = Gemm.open(context);
      releaseAtEnd(gemm::close);
    }
    return gemm;
  }

  public void releaseAtEnd(Runnable release) {
    releases.push(release);
  }

  /**
   * Collective. Frees everything, newest first. Not after an error, when ranks may be out of step.
   */
  public void release() {
    while (!releases.isEmpty()) {
      releases.pop().run();
    }
  }
}

package dev.ranksum.scenario.timing;

import dev.ranksum.collective.Communicator;
import dev.ranksum.data.Backoff;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.DelayKernel;
import dev.ranksum.device.Device;
import dev.ranksum.device.DeviceKind;
import dev.ranksum.device.Event;
import dev.ranksum.device.Graph;
import dev.ranksum.device.Nvtx;
import dev.ranksum.device.Stream;
import dev.ranksum.execute.AcrossRanks;
import dev.ranksum.job.Ranks;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Times work that all ranks queue on their streams. Every public method is collective.
 *
 * <p>Ranks leave a barrier tens of microseconds apart, and the early ones would be charged for the
 * wait. So a small untimed all-reduce lines them up just before the start.
 */
public final class Stopwatch implements AutoCloseable {
  private static final long LINE_UP_FLOATS = 256;

  /** Long enough for the host to queue the line-up, the work and the events behind a delay. */
  private static final long HOLD_NANOS = 200_000;

  private static final long HEALTH_POLL_NANOS = 1_000_000;

  /** After 100 ms, the time that waking up takes is lost in the total. */
  private static final Backoff POLLING = new Backoff(0, 100_000_000, 50_000);

  private final Ranks ranks;
  private final Device device;
  private final Stream stream;
  private final Communicator communicator;
  private final DelayKernel delay;
  private final Buffer lineUpBuffer;
  private final List<Event> events = new ArrayList<>();
  private final boolean linesUp;

  /** Times work on {@code stream}, with the ranks lined up by {@code communicator}. */
  public Stopwatch(Ranks ranks, Device device, Stream stream, Communicator communicator) {
    this.ranks = ranks;
    this.device = device;
    this.stream = stream;
    this.communicator = communicator;
    delay = new DelayKernel(device);
    lineUpBuffer = device.allocate(LINE_UP_FLOATS * Float.BYTES);
    stream.fill(lineUpBuffer.address(), (byte) 0, lineUpBuffer.bytes());
    linesUp =
        AcrossRanks.refusal(
                ranks,
                () -> {
                  smallAllReduce();
                  await();
                })
            .isEmpty();
  }

  /** False if the back end refuses the small all-reduce, so that only the barrier is left. */
  public boolean linesUp() {
    return linesUp;
  }

  /**
   * Captures {@code work} as a graph and replays it: once untimed, then once for each sample. It
   * does not check results. Run the work once beforehand, as a library may connect on first use.
   *
   * @return for each sample, the slowest rank's microseconds for one replay
   */
  public List<Double> replaySamples(Runnable work, int samples) {
    try (Graph graph = communicator.capture(() -> stream.capture(work))) {
      Runnable replay = () -> graph.launch(stream);
      replay.run();
      List<Double> mine = new ArrayList<>();
      for (int i = 0; i < samples; i++) {
        mine.add(queuedAhead(replay).getFirst());
      }
      return AcrossRanks.slowest(ranks, mine);
    }
  }

  /**
   * Times the device alone: a short delay holds the stream while the host queues all the phases.
   *
   * @return this rank's microseconds for each phase
   */
  public List<Double> queuedAhead(Runnable... phases) {
    events(phases.length + 1);
    settle();
    delay.queue(stream, HOLD_NANOS);
    lineUp();
    stream.record(events.getFirst());
    for (int i = 0; i < phases.length; i++) {
      phases[i].run();
      stream.record(events.get(i + 1));
    }
    // The events keep the time, so the core is left to the back end's threads.
    long _ = awaitEnd(Backoff.ASLEEP);
    List<Double> micros = new ArrayList<>();
    for (int i = 0; i < phases.length; i++) {
      micros.add(events.get(i + 1).microsSince(events.get(i)));
    }
    return micros;
  }

  /**
   * Times work as the host submits it to an idle stream, so that a slow submission counts.
   *
   * @param range the name of an NVTX range around the timed part, or null for none
   */
  public Lap asSubmitted(Runnable work, @Nullable String range) {
    events(2);
    settle();
    lineUp();
    await();
    if (range == null) {
      return lap(work);
    }
    try (Nvtx.Range _ = Nvtx.range(range)) {
      return lap(work);
    }
  }

  private Lap lap(Runnable work) {
    Event start = events.get(0);
    Event end = events.get(1);
    stream.record(start);
    long began = System.nanoTime();
    work.run();
    long submitted = System.nanoTime();
    stream.record(end);
    long ended = awaitEnd();
    return new Lap(end.microsSince(start), (submitted - began) / 1e3, (ended - began) / 1e3);
  }

  /** Waits until the stream is idle, without oversleeping. Throws if the communicator failed. */
  public void await() {
    long _ = awaitEnd();
  }

  /** As {@link #await}, and gives the {@link System#nanoTime} at which the stream was idle. */
  long awaitEnd() {
    return awaitEnd(POLLING);
  }

  private long awaitEnd(Backoff polling) {
    if (device.info().kind() == DeviceKind.HOST) {
      // Polling would take a core from the kernels.
      stream.synchronize();
    } else {
      poll(polling);
    }
    long ended = System.nanoTime();
    communicator.checkHealth();
    ranks.watchdog().progress();
    return ended;
  }

  private void poll(Backoff polling) {
    long began = System.nanoTime();
    long checked = began;
    while (!stream.isIdle()) {
      long now = System.nanoTime();
      if (now - checked > HEALTH_POLL_NANOS) {
        communicator.checkHealth();
        checked = now;
      }
      polling.pause(began);
    }
  }

  /**
   * Ends with a barrier just after a call, as nccl-tests starts its clock. No rank is then asleep
   * in the barrier, and the library's code is in the processor's caches.
   *
   * @param leadIn makes that call, or is null for the small all-reduce
   */
  void startTogether(@Nullable Runnable leadIn) {
    settle();
    if (leadIn == null) {
      lineUp();
    } else {
      leadIn.run();
    }
    settle();
  }

  private void settle() {
    await();
    ranks.barrier();
  }

  private void lineUp() {
    if (linesUp) {
      smallAllReduce();
    }
  }

  private void smallAllReduce() {
    long address = lineUpBuffer.address();
    communicator.allReduce(
        address, address, LINE_UP_FLOATS, ElementType.FLOAT, ReduceOp.SUM, stream);
  }

  /** At least this many events, which last as long as the stopwatch. */
  List<Event> events(int count) {
    while (events.size() < count) {
      events.add(device.createEvent());
    }
    return events;
  }

  @Override
  public void close() {
    events.forEach(Event::close);
    lineUpBuffer.close();
  }
}

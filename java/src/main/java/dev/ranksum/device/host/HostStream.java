package dev.ranksum.device.host;

import dev.ranksum.data.Backoff;
import dev.ranksum.device.CaptureViolation;
import dev.ranksum.device.Event;
import dev.ranksum.device.Graph;
import dev.ranksum.device.Stream;
import dev.ranksum.device.support.PendingFailure;
import dev.ranksum.device.support.ResourceOwner;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A stream as a thread. It refuses under capture what CUDA refuses, so that CI shows misuse. */
final class HostStream implements Stream {
  private static final MemorySegment MEMORY = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);
  private static final Duration SOON = Duration.ofMillis(10);

  private final PendingFailure failure = new PendingFailure();
  private final Worker worker = new Worker("ranksum-stream", failure);
  private final BlockThreads grid = new BlockThreads(failure);
  private final ResourceOwner.Lease lease;
  private @Nullable HostGraph recording;

  /** The stream's worker is in {@code running} until the stream is closed. */
  HostStream(ResourceOwner owner, Set<Worker> running) {
    running.add(worker);
    lease =
        owner.lease(
            () -> {
              worker.submit(grid::stop);
              worker.catchUp();
              worker.stop();
              running.remove(worker);
              failure.rethrow();
            });
  }

  void enqueue(Consumer<BlockThreads> work) {
    if (lease.isClosed()) {
      throw new IllegalStateException("the stream is closed");
    }
    if (recording != null) {
      recording.addNode(work);
    } else {
      worker.submit(() -> work.accept(grid));
    }
  }

  @Override
  public long handle() {
    return 0;
  }

  @Override
  public void copy(long destination, long source, long bytes) {
    if (bytes != 0) {
      enqueue(_ -> MemorySegment.copy(MEMORY, source, MEMORY, destination, bytes));
    }
  }

  @Override
  public void fill(long destination, byte value, long bytes) {
    if (bytes != 0) {
      enqueue(_ -> MEMORY.asSlice(destination, bytes).fill(value));
    }
  }

  @Override
  public void upload(long destination, MemorySegment source) {
    synchronize();
    MEMORY.asSlice(destination, source.byteSize()).copyFrom(source);
  }

  @Override
  public void download(MemorySegment destination, long source) {
    synchronize();
    destination.copyFrom(MEMORY.asSlice(source, destination.byteSize()));
  }

  @Override
  public void hostCall(Runnable work) {
    enqueue(runner -> runner.runHostCall(work));
  }

  @Override
  public void record(Event event) {
    refuseWhileCapturing();
    HostEvent.Mark mark = ((HostEvent) event).renew();
    enqueue(_ -> mark.reach());
  }

  @Override
  public void waitFor(Event event) {
    refuseWhileCapturing();
    HostEvent.Mark mark = ((HostEvent) event).latest();
    enqueue(_ -> Backoff.HOST_THREADS.await(mark::isReached));
  }

  @Override
  public boolean isIdle() {
    refuseWhileCapturing();
    boolean idle = worker.isIdle();
    failure.rethrow();
    return idle;
  }

  @Override
  public boolean isIdleSoon() {
    refuseWhileCapturing();
    worker.catchUp(SOON);
    return isIdle();
  }

  @Override
  public void synchronize() {
    refuseWhileCapturing();
    worker.catchUp();
    failure.rethrow();
  }

  @Override
  public Graph capture(Runnable work) {
    refuseWhileCapturing();
    HostGraph graph = new HostGraph();
    recording = graph;
    try {
      work.run();
    } finally {
      recording = null;
    }
    return graph;
  }

  @Override
  public boolean isCapturing() {
    return recording != null;
  }

  @Override
  public void beforeEachReplay(Consumer<Stream> hook) {
    if (recording == null) {
      throw new IllegalStateException("the stream is not capturing");
    }
    recording.addHook(hook);
  }

  private void refuseWhileCapturing() {
    if (recording != null) {
      throw new CaptureViolation();
    }
  }

  @Override
  public boolean isClosed() {
    return lease.isClosed();
  }

  @Override
  public void close() {
    lease.close();
  }
}

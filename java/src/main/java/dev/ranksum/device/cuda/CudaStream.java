package dev.ranksum.device.cuda;

import static dev.ranksum.device.cuda.CudaErrors.check;

import dev.ranksum.device.CaptureViolation;
import dev.ranksum.device.Event;
import dev.ranksum.device.Graph;
import dev.ranksum.device.Stream;
import dev.ranksum.device.support.PendingFailure;
import dev.ranksum.device.support.ResourceOwner;
import java.lang.foreign.MemorySegment;
import java.util.function.Consumer;
import jcuda.driver.CUstream;
import jcuda.driver.CUstreamCaptureMode;
import jcuda.driver.CUstreamCaptureStatus;
import jcuda.driver.CUstream_flags;
import jcuda.driver.JCudaDriver;
import org.jspecify.annotations.Nullable;

/** A CUstream, ours or the caller's. */
final class CudaStream implements Stream {
  private static final String WORK = "work on the GPU";

  private final CUstream stream;
  private final long handle;
  private final boolean borrowed;
  private final ResourceOwner graphs;
  private final BounceBuffers bounce;
  private final PendingFailure failure = new PendingFailure();
  private final ResourceOwner.Lease lease;
  private @Nullable CudaGraph recording;
  private boolean lent;

  static CudaStream create(ResourceOwner streams, ResourceOwner graphs, BounceBuffers bounce) {
    CUstream stream = new CUstream();
    check(
        JCudaDriver.cuStreamCreate(stream, CUstream_flags.CU_STREAM_NON_BLOCKING),
        "cuStreamCreate");
    return new CudaStream(stream, false, streams, graphs, bounce);
  }

  static CudaStream wrap(
      long handle, ResourceOwner streams, ResourceOwner graphs, BounceBuffers bounce) {
    return new CudaStream(Handles.stream(handle), true, streams, graphs, bounce);
  }

  private CudaStream(
      CUstream stream,
      boolean borrowed,
      ResourceOwner streams,
      ResourceOwner graphs,
      BounceBuffers bounce) {
    this.stream = stream;
    this.borrowed = borrowed;
    this.graphs = graphs;
    this.bounce = bounce;
    handle = Handles.of(stream);
    lease = streams.lease(this::destroy);
  }

  CUstream stream() {
    lease.requireOpen("the stream");
    return stream;
  }

  /** For a library's kernels, which from now on may follow any of ours. */
  CUstream lend() {
    if (!takesForeignKernels()) {
      // A kernel that is already queued may let the next one start early, unless this is between.
      hostCall(() -> {});
      lent = true;
    }
    return stream();
  }

  @Override
  public boolean takesForeignKernels() {
    return borrowed || lent;
  }

  /** Runs a host call, keeping its failure for whoever waits for this stream. */
  void attempt(Runnable work) {
    failure.attempt(work);
  }

  @Override
  public long handle() {
    return Handles.of(lend());
  }

  @Override
  public long handleForCollectives() {
    lease.requireOpen("the stream");
    return handle;
  }

  @Override
  public void copy(long destination, long source, long bytes) {
    if (bytes != 0) {
      check(
          JCudaDriver.cuMemcpyAsync(
              Handles.pointer(destination), Handles.pointer(source), bytes, stream()),
          "cuMemcpyAsync");
    }
  }

  @Override
  public void fill(long destination, byte value, long bytes) {
    if (bytes != 0) {
      check(
          JCudaDriver.cuMemsetD8Async(Handles.pointer(destination), value, bytes, stream()),
          "cuMemsetD8Async");
    }
  }

  @Override
  public void upload(long destination, MemorySegment source) {
    refuseWhileCapturing();
    bounce.upload(this, destination, source);
  }

  @Override
  public void download(MemorySegment destination, long source) {
    refuseWhileCapturing();
    bounce.download(this, destination, source);
  }

  @Override
  public void hostCall(Runnable work) {
    if (recording != null) {
      recording.addHostCall(handleForCollectives(), work);
    } else if (isCapturing()) {
      // The caller's own graph may be replayed for as long as the process lives.
      long _ = HostCalls.queueKept(handleForCollectives(), () -> attempt(work));
    } else {
      HostCalls.queueOnce(handleForCollectives(), () -> attempt(work));
    }
  }

  @Override
  public void record(Event event) {
    refuseWhileCapturing();
    check(JCudaDriver.cuEventRecord(((CudaEvent) event).event(), stream()), "cuEventRecord");
  }

  @Override
  public void waitFor(Event event) {
    refuseWhileCapturing();
    check(
        JCudaDriver.cuStreamWaitEvent(stream(), ((CudaEvent) event).event(), 0),
        "cuStreamWaitEvent");
  }

  @Override
  public boolean isIdle() {
    refuseWhileCapturing();
    boolean idle = isClosed() || CudaErrors.isDone(JCudaDriver.cuStreamQuery(stream), WORK);
    failure.rethrow();
    return idle;
  }

  @Override
  public void synchronize() {
    refuseWhileCapturing();
    if (!isClosed()) {
      check(JCudaDriver.cuStreamSynchronize(stream), WORK);
    }
    failure.rethrow();
  }

  /** Relaxed, so that a library may allocate meanwhile, and other ranks of this JVM may go on. */
  @Override
  public Graph capture(Runnable work) {
    refuseWhileCapturing();
    check(
        JCudaDriver.cuStreamBeginCapture(
            stream(), CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED),
        "cuStreamBeginCapture");
    CudaGraph graph = new CudaGraph(graphs, this);
    recording = graph;
    PendingFailure steps = new PendingFailure();
    steps.attempt(work);
    recording = null;
    int result = graph.endCapture(this);
    try {
      steps.rethrow();
      check(result, "capturing a graph");
      graph.instantiate();
      return graph;
    } catch (RuntimeException e) {
      graph.close();
      throw e;
    }
  }

  @Override
  public boolean isCapturing() {
    return recording != null || (takesForeignKernels() && !isClosed() && ownerIsCapturing());
  }

  @Override
  public @Nullable Graph recording() {
    return recording;
  }

  private boolean ownerIsCapturing() {
    int[] status = new int[1];
    check(JCudaDriver.cuStreamIsCapturing(stream, status), "cuStreamIsCapturing");
    return status[0] != CUstreamCaptureStatus.CU_STREAM_CAPTURE_STATUS_NONE;
  }

  @Override
  public void beforeEachReplay(Consumer<Stream> hook) {
    if (recording != null) {
      recording.addHook(hook);
    } else if (!isCapturing()) {
      throw new IllegalStateException("the stream is not capturing");
    }
  }

  private void refuseWhileCapturing() {
    if (isCapturing()) {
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

  private void destroy() {
    int waited = JCudaDriver.cuStreamSynchronize(stream);
    int destroyed = borrowed ? 0 : JCudaDriver.cuStreamDestroy(stream);
    check(waited, WORK);
    check(destroyed, "cuStreamDestroy");
    failure.rethrow();
  }
}

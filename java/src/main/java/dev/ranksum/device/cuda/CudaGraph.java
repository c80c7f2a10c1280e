package dev.ranksum.device.cuda;

import static dev.ranksum.device.cuda.CudaErrors.check;

import dev.ranksum.device.Graph;
import dev.ranksum.device.Stream;
import dev.ranksum.device.support.ResourceOwner;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import jcuda.driver.CUevent;
import jcuda.driver.CUgraph;
import jcuda.driver.CUgraphExec;
import jcuda.driver.JCudaDriver;

/** A captured CUDA graph, and the Java code that belongs to it. */
final class CudaGraph implements Graph {
  private final Set<Consumer<Stream>> hooks = new LinkedHashSet<>();
  private final List<Long> hostCalls = new ArrayList<>();
  private final CUgraph graph = new CUgraph();
  private final CUgraphExec executable = new CUgraphExec();
  private final CUevent lastReplay = new CUevent();
  private final ResourceOwner.Lease lease;
  private int nodeCount;

  /** The stream on which it last ran, which is where a host call's failure is reported. */
  private volatile CudaStream replayer;

  CudaGraph(ResourceOwner owner, CudaStream capturer) {
    replayer = capturer;
    lease = owner.lease(this::destroy);
  }

  void addHook(Consumer<Stream> hook) {
    hooks.add(hook);
  }

  void addHostCall(long stream, Runnable work) {
    hostCalls.add(HostCalls.queueKept(stream, () -> replayer.attempt(work)));
  }

  /** Ends the capture, and gives the driver's verdict on it. */
  int endCapture(CudaStream stream) {
    return JCudaDriver.cuStreamEndCapture(stream.stream(), graph);
  }

  void instantiate() {
    long[] nodes = new long[1];
    check(JCudaDriver.cuGraphGetNodes(graph, null, nodes), "cuGraphGetNodes");
    nodeCount = Math.toIntExact(nodes[0]);
    check(JCudaDriver.cuGraphInstantiate(executable, graph, 0L), "cuGraphInstantiate");
    if (!hostCalls.isEmpty()) {
      check(JCudaDriver.cuEventCreate(lastReplay, 0), "cuEventCreate");
    }
  }

  @Override
  public void launch(Stream stream) {
    lease.requireOpen("the graph");
    if (stream.isCapturing()) {
      throw new IllegalStateException("a graph cannot be launched while capturing");
    }
    for (Consumer<Stream> hook : hooks) {
      hook.accept(stream);
    }
    CudaStream target = (CudaStream) stream;
    replayer = target;
    check(JCudaDriver.cuGraphLaunch(executable, target.stream()), "cuGraphLaunch");
    if (!hostCalls.isEmpty()) {
      check(JCudaDriver.cuEventRecord(lastReplay, target.stream()), "cuEventRecord");
    }
  }

  @Override
  public int nodeCount() {
    return nodeCount;
  }

  @Override
  public void close() {
    lease.close();
  }

  private void destroy() {
    if (Handles.of(lastReplay) != 0) {
      // Replays that are still queued need their host calls.
      check(JCudaDriver.cuEventSynchronize(lastReplay), "work on the GPU");
      check(JCudaDriver.cuEventDestroy(lastReplay), "cuEventDestroy");
    }
    hostCalls.forEach(HostCalls::forget);
    if (Handles.of(executable) != 0) {
      check(JCudaDriver.cuGraphExecDestroy(executable), "cuGraphExecDestroy");
    }
    if (Handles.of(graph) != 0) {
      check(JCudaDriver.cuGraphDestroy(graph), "cuGraphDestroy");
    }
  }
}

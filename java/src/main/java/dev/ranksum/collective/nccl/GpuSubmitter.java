package dev.ranksum.collective.nccl;

import dev.ranksum.call.Call;
import dev.ranksum.device.Device;
import dev.ranksum.device.Graph;
import dev.ranksum.device.Stream;
import dev.ranksum.job.Watchdog;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;

/**
 * Passes the caller's stream straight on. Keeping calls in order across streams is left to the
 * library, as it is in a real program, so that the sweep can see whether it does.
 */
final class GpuSubmitter implements Submitter {
  private final NcclHandle handle;
  private final NcclCalls calls;
  private final Watchdog.Registration abort;

  /** Weak, so that those already closed drop out. */
  private final Set<Graph> graphs = Collections.newSetFromMap(new WeakHashMap<>());

  GpuSubmitter(NcclHandle handle, NcclCalls calls, Device device, Watchdog watchdog) {
    this.calls = calls;
    this.handle = handle;
    abort =
        watchdog.onAbort(
            () -> {
              device.bindThread();
              handle.abort();
            });
  }

  @Override
  public void submit(Call call, long input, long output, Stream stream) {
    Graph graph = stream.recording();
    if (graph != null) {
      graphs.add(graph);
    }
    calls.make(call, input, output, stream.handleForCollectives());
  }

  @Override
  public void group(Runnable work) {
    handle.group(work);
  }

  /** ncclCommDestroy waits for ever while a graph holds one of the communicator's calls. */
  @Override
  public void release() {
    graphs.forEach(Graph::close);
  }

  @Override
  public void close() {
    abort.close();
  }
}

package dev.ranksum.scenario.check;

import dev.ranksum.collective.Backend;
import dev.ranksum.collective.Communicator;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.Device;
import dev.ranksum.execute.CallExecutor;
import dev.ranksum.execute.FreeMemory;
import dev.ranksum.execute.Rig;
import dev.ranksum.oracle.GuardedBuffers;
import dev.ranksum.oracle.Pattern;
import dev.ranksum.oracle.Workload;
import dev.ranksum.scenario.Scenario;
import dev.ranksum.scenario.Session;
import java.util.ArrayList;
import java.util.List;

/** Runs one all-reduce for each back end, type, operation and pattern. */
public final class Check implements Scenario {
  private final CheckOptions options;

  public Check(CheckOptions options) {
    this.options = options;
  }

  @Override
  public void run(Session session) {
    Device device = session.device();
    List<Workload> workloads = workloads();
    long bytes = workloads.stream().mapToLong(Workload::bytes).max().orElseThrow();

    FreeMemory.require(session, (options.inPlace() ? 1.0 : 2.0) * bytes, "Use a smaller --count");
    // Nothing is closed after a failure: closing would wait for ranks that may never come.
    Rig rig = new Rig(session);
    GuardedBuffers buffers = rig.slots().add(bytes, options.inPlace());
    for (Backend backend : session.backends()) {
      session.enter(backend.name(), "opening the communicator");
      Communicator communicator =
          backend.open(session.ranks(), device, session.communicatorOptions());
      CheckRunner runner =
          new CheckRunner(
              session,
              options,
              backend.name(),
              rig,
              new CallExecutor(rig, communicator),
              communicator);
      workloads.forEach(workload -> runner.run(workload, buffers));
      session.ranks().watchdog().enter("closing the communicator of " + backend.name());
      communicator.close();
    }
    rig.release();
  }

  private List<Workload> workloads() {
    List<Workload> workloads = new ArrayList<>();
    for (ElementType type : options.types()) {
      for (ReduceOp op : options.ops()) {
        for (Pattern pattern : Pattern.values()) {
          // Scripts read the ramp's lines, so a product has them too.
          if (pattern == Pattern.RAMP || pattern.appliesTo(type, op)) {
            workloads.add(new Workload(pattern, type, op, options.count()));
          }
        }
      }
    }
    return workloads;
  }
}

package dev.ranksum.scenario.check;

import dev.ranksum.collective.Backend;
import dev.ranksum.collective.Communicator;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.Device;
import dev.ranksum.device.Stream;
import dev.ranksum.oracle.GuardedBuffers;
import dev.ranksum.oracle.Oracle;
import dev.ranksum.oracle.Pattern;
import dev.ranksum.oracle.Placement;
import dev.ranksum.oracle.Workload;
import dev.ranksum.scenario.Scenario;
import dev.ranksum.scenario.Session;
import dev.ranksum.scenario.timing.Rig;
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
    Placement placement = options.inPlace() ? Placement.IN_PLACE : Placement.OUT_OF_PLACE;
    Rig.requireMemory(session, (options.inPlace() ? 1.0 : 2.0) * bytes, "Use a smaller --count");
    // Nothing is closed after a failure: closing would wait for ranks that may never come.
    Stream stream = device.createStream();
    Oracle oracle = new Oracle(session.ranks(), device, session.seed());
    GuardedBuffers buffers = oracle.allocate(bytes, options.inPlace(), device::allocate);
    for (Backend backend : session.backends()) {
      session.enter(backend.name(), "opening the communicator");
      Communicator communicator =
          backend.open(session.ranks(), device, session.communicatorOptions());
      CaseRunner runner =
          new CaseRunner(session, options, backend.name(), communicator, oracle, stream);
      workloads.forEach(workload -> runner.run(buffers.call(workload, placement)));
      session.ranks().watchdog().enter("closing the communicator of " + backend.name());
      communicator.close();
    }
    buffers.close();
    oracle.close();
    stream.close();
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

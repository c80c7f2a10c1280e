package dev.ranksum.scenario.check;

import dev.ranksum.call.Call;
import dev.ranksum.call.Collective;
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
import dev.ranksum.oracle.Placement;
import dev.ranksum.oracle.Workload;
import dev.ranksum.scenario.Scenario;
import dev.ranksum.scenario.Session;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Runs one call for each back end, collective, root, type, operation and pattern.
 *
 * @param roots empty for every rank
 * @param splitsCount whether the count is that of a whole buffer, and not of a rank's part
 * @param askedByName whether a back end's refusal is an error; it is not after "all"
 */
public record Check(
    List<Collective> collectives,
    List<Integer> roots,
    List<ElementType> types,
    List<ReduceOp> ops,
    long count,
    boolean splitsCount,
    boolean inPlace,
    boolean askedByName,
    boolean timeJudging)
    implements Scenario {
  Placement placement() {
    return inPlace ? Placement.IN_PLACE : Placement.OUT_OF_PLACE;
  }

  @Override
  public void run(Session session) {
    Device device = session.device();
    int ranks = session.ranks().size();
    List<Workload> workloads = workloads(ranks);
    long bytes =
        workloads.stream().mapToLong(workload -> workload.call().room(ranks)).max().orElseThrow();

    FreeMemory.require(session, (inPlace ? 1.0 : 2.0) * bytes, "Use a smaller --count");
    // Nothing is closed after a failure: closing would wait for ranks that may never come.
    Rig rig = new Rig(session);
    GuardedBuffers buffers = rig.slots().add(bytes, inPlace);
    for (Backend backend : session.backends()) {
      session.enter(backend.name(), "opening the communicator");
      Communicator communicator =
          backend.open(session.ranks(), device, session.communicatorOptions());
      CallExecutor executor = new CallExecutor(rig, backend.contract().accuracy(), communicator);
      CheckRunner runner =
          new CheckRunner(session, this, backend.name(), rig, executor, communicator);
      workloads.forEach(workload -> runner.run(workload, buffers));
      session.ranks().watchdog().enter("closing the communicator of " + backend.name());
      communicator.close();
    }
    rig.release();
  }

  private List<Workload> workloads(int ranks) {
    List<Workload> workloads = new ArrayList<>();
    for (Call call : calls(ranks)) {
      for (Pattern pattern : Pattern.values()) {
        // Scripts read the ramp's lines, so every call has them.
        if (pattern == Pattern.RAMP || pattern.appliesTo(call)) {
          workloads.add(new Workload(pattern, call));
        }
      }
    }
    return workloads;
  }

  private Set<Call> calls(int ranks) {
    List<Integer> from = roots.isEmpty() ? IntStream.range(0, ranks).boxed().toList() : roots;
    from.forEach(root -> Call.requireRoot(root, ranks));
    Set<Call> calls = new LinkedHashSet<>();
    for (Collective collective : collectives) {
      for (ElementType type : types) {
        long own = splitsCount ? collective.countFor(count * type.bytes(), type, ranks) : count;
        ops.forEach(
            op -> from.forEach(root -> calls.add(new Call(collective, type, op, own, root))));
      }
    }
    return calls;
  }
}

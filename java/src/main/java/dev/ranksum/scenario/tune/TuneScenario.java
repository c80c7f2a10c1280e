package dev.ranksum.scenario.tune;

import dev.ranksum.call.Accuracy;
import dev.ranksum.collective.ll.LlBackend;
import dev.ranksum.collective.ll.LlCommunicator;
import dev.ranksum.collective.ll.Rule;
import dev.ranksum.collective.ll.TuningFile;
import dev.ranksum.collective.ll.TuningTable;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.DeviceInfo;
import dev.ranksum.execute.CallExecutor;
import dev.ranksum.execute.Rig;
import dev.ranksum.execute.Slots;
import dev.ranksum.oracle.GuardedBuffers;
import dev.ranksum.oracle.Pattern;
import dev.ranksum.oracle.Workload;
import dev.ranksum.report.OutputFiles;
import dev.ranksum.scenario.Scenario;
import dev.ranksum.scenario.Session;
import dev.ranksum.scenario.timing.Stopwatch;
import dev.ranksum.transport.NodeGrid;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * {@code bench --tune}: times and checks every candidate at every size, and writes the winners.
 *
 * @param sizes in bytes, rising
 * @param file where to write, or null for tuning.json beside the result
 */
public record TuneScenario(List<ElementType> types, List<Long> sizes, @Nullable Path file)
    implements Scenario {

  @Override
  public void run(Session session) {
    if (NodeGrid.of(session.ranks()).nodes().size() > 1
        || !session.backends().stream().allMatch(backend -> backend.name().equals("ll"))
        || session.communicatorOptions().algorithm() != null) {
      throw RanksumException.badInput(
          "--tune chooses among the algorithms of ll on one node, so it takes no other back end,"
              + " no --algorithm and no second node");
    }
    Path target = file == null ? session.outDirectory().resolve("tuning.json") : file;
    List<Rule> rules =
        session.ranks().rank() == 0 ? rulesToKeep(session, target) : new ArrayList<>();
    boolean allRight = true;
    Rig rig = new Rig(session);
    LlCommunicator ll =
        new LlBackend().open(session.ranks(), session.device(), session.communicatorOptions());
    rig.releaseAtEnd(ll::close);
    Stopwatch stopwatch = new Stopwatch(session.ranks(), session.device(), rig.stream(), ll);
    rig.releaseAtEnd(stopwatch::close);
    Races races =
        new Races(session, ll, rig.stream(), stopwatch, new CallExecutor(rig, Accuracy.STRICT, ll));
    for (boolean mapped : List.of(false, true)) {
      Slots slots = mapped ? rig.slotsIn(ll::allocate) : rig.slots();
      GuardedBuffers buffers = slots.add(Races.room(sizes.getLast()), false);
      for (ElementType type : types) {
        Optional<List<Rule>> series = tuneSeries(races, buffers, type, mapped);
        series.ifPresent(rules::addAll);
        allRight &= series.isPresent();
      }
      slots.release();
    }
    rig.release();
    if (!allRight) {
      session.out().println("# No table was written, because a result was wrong.");
    } else if (session.ranks().rank() == 0) {
      DeviceInfo device = session.device().info();
      String hardware = device.name() + (session.sharesGpus() ? ", shared" : "");
      TuningTable table = new TuningTable(device.kind(), hardware, rules);
      OutputFiles.replace(target, out -> out.write(TuningFile.format(table)));
      session.out().println("# Use the table with --tuning " + target);
    }
  }

  /** An existing table keeps its rules for other rank counts and types. */
  private List<Rule> rulesToKeep(Session session, Path target) {
    List<Rule> rules = new ArrayList<>();
    if (Files.exists(target)) {
      rules.addAll(TuningFile.read(target, session.device().info().kind()).rules());
      rules.removeIf(
          rule ->
              rule.ranks() == session.ranks().size()
                  && rule.type() != null
                  && types.contains(rule.type()));
    } else {
      OutputFiles.createDirectories(target.toAbsolutePath().resolveSibling(""));
    }
    return rules;
  }

  private Optional<List<Rule>> tuneSeries(
      Races races, GuardedBuffers buffers, ElementType type, boolean mapped) {
    Winners winners = new Winners(races.ll().size(), type, mapped);
    for (long bytes : sizes) {
      Workload workload =
          new Workload(Pattern.EXACT, type, ReduceOp.SUM, Math.ceilDiv(bytes, type.bytes()));
      if (!races.race(buffers, workload, mapped, winners)) {
        return Optional.empty();
      }
    }
    return Optional.of(winners.rules());
  }
}

package dev.ranksum.scenario.tune;

import dev.ranksum.call.Accuracy;
import dev.ranksum.collective.ll.Choice;
import dev.ranksum.collective.ll.LlBackend;
import dev.ranksum.collective.ll.LlCommunicator;
import dev.ranksum.collective.ll.Rule;
import dev.ranksum.collective.ll.TuningFile;
import dev.ranksum.collective.ll.TuningTable;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.data.Sizes;
import dev.ranksum.data.Status;
import dev.ranksum.device.DeviceInfo;
import dev.ranksum.device.Stream;
import dev.ranksum.execute.CallExecutor;
import dev.ranksum.execute.CaseOutcome;
import dev.ranksum.execute.Rig;
import dev.ranksum.execute.Slots;
import dev.ranksum.oracle.CheckedCall;
import dev.ranksum.oracle.GuardedBuffers;
import dev.ranksum.oracle.Pattern;
import dev.ranksum.oracle.Placement;
import dev.ranksum.oracle.Workload;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.OutputFiles;
import dev.ranksum.report.Timing;
import dev.ranksum.scenario.Scenario;
import dev.ranksum.scenario.Session;
import dev.ranksum.scenario.timing.Stopwatch;
import dev.ranksum.transport.NodeGrid;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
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
  private static final int SAMPLES = 5;
  private static final int MOST_CALLS_IN_A_GRAPH = 100;
  private static final long BYTES_IN_A_GRAPH = 128 * Sizes.MIB;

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
    Trials trials =
        new Trials(
            session, ll, rig.stream(), stopwatch, new CallExecutor(rig, Accuracy.STRICT, ll));
    for (boolean mapped : List.of(false, true)) {
      Slots slots = mapped ? rig.slotsIn(ll::allocate) : rig.slots();
      GuardedBuffers buffers = slots.add(sizes.getLast(), false);
      for (ElementType type : types) {
        Optional<List<Rule>> series = tuneSeries(trials, buffers, type, mapped);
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
      Trials trials, GuardedBuffers buffers, ElementType type, boolean mapped) {
    Winners winners = new Winners(trials.ll.size(), type, mapped);
    for (long bytes : sizes) {
      Workload workload =
          new Workload(Pattern.EXACT, type, ReduceOp.SUM, Math.ceilDiv(bytes, type.bytes()));
      if (!trials.race(buffers.call(workload, Placement.OUT_OF_PLACE), mapped, winners)) {
        return Optional.empty();
      }
    }
    return Optional.of(winners.rules());
  }

  private record Trials(
      Session session,
      LlCommunicator ll,
      Stream stream,
      Stopwatch stopwatch,
      CallExecutor executor) {

    /** Times every candidate on one call. False if any gave a wrong result. */
    boolean race(CheckedCall call, boolean mapped, Winners winners) {
      Workload workload = call.workload();
      String name = mapped ? "tuning, communicator's buffers" : "tuning, plain buffers";
      session.enter("ll", name + ", " + workload);
      Map<Choice, Timing> timings = new LinkedHashMap<>();
      Map<String, Double> medians = new LinkedHashMap<>();
      List<Timing> builtIn = new ArrayList<>();
      CaseOutcome outcome =
          executor.execute(
              () -> {
                for (Choice choice : ll.candidates(workload.bytes(), workload.type(), mapped)) {
                  executor.check(
                      List.of(call), stream, () -> timings.put(choice, time(call, choice)));
                }
                executor.check(List.of(call), stream, () -> builtIn.add(time(call, null)));
              });
      timings.forEach((choice, timing) -> medians.put(choice.label(), timing.median()));
      CaseResult.Builder result =
          CaseResult.of("ll")
              .name(name)
              .call(workload.call(), ll.size())
              .detail("candidates_us", medians);
      builtIn.forEach(timing -> result.detail("built_in_us", timing.median()));
      List<String> again =
          List.of(
              "bench",
              "--tune=",
              "--sizes=" + workload.bytes(),
              "--datatype=" + workload.type().label());
      outcome.recordIn(result, true, () -> session.reproducer(again));
      if (outcome.status() == Status.PASS) {
        Map.Entry<Choice, Timing> best = winners.add(workload.bytes(), timings);
        result.algorithm(best.getKey().algorithm().label()).timed("graph", best.getValue());
        session
            .out()
            .printf(
                Locale.ROOT,
                "%12d %9s %13s %10.2f us  %s%n",
                workload.bytes(),
                workload.type().label(),
                mapped ? "communicator" : "plain",
                best.getValue().median(),
                best.getKey().label());
      }
      outcome.lines().forEach(line -> session.out().println("# " + line));
      session.results().add(result.build());
      return outcome.status() == Status.PASS;
    }

    /** With no choice, that of the table in use. */
    private Timing time(CheckedCall call, @Nullable Choice choice) {
      Workload work = call.workload();
      int calls = Math.clamp(BYTES_IN_A_GRAPH / work.bytes(), 2, MOST_CALLS_IN_A_GRAPH);
      Runnable train =
          () -> {
            // Only while capturing, as the stopwatch makes small calls of its own.
            ll.tryChoice(choice);
            for (int i = 0; i < calls; i++) {
              ll.enqueue(work.call(), call.input(), call.output(), stream);
            }
            ll.tryChoice(null);
          };

      List<Double> samples = stopwatch.replaySamples(train, SAMPLES);

      return Timing.of(samples.stream().mapToDouble(micros -> micros / calls).toArray());
    }
  }
}

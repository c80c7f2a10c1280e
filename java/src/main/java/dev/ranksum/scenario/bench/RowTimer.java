package dev.ranksum.scenario.bench;

import dev.ranksum.data.Sizes;
import dev.ranksum.device.Device;
import dev.ranksum.device.Kernel;
import dev.ranksum.execute.FreeMemory;
import dev.ranksum.oracle.Pattern;
import dev.ranksum.oracle.Workload;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Timing;
import dev.ranksum.scenario.timing.CallLoop;
import dev.ranksum.scenario.timing.Contender;
import dev.ranksum.scenario.timing.Contenders;
import dev.ranksum.scenario.timing.JitWarmUp;
import dev.ranksum.scenario.timing.Lap;
import dev.ranksum.scenario.timing.Submission;
import dev.ranksum.scenario.timing.Trial;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Times one size at a time: every series and floor, taking turns sample by sample. */
final class RowTimer {
  /** A longer loop may fill the driver's queue, and then the host waits for the device. */
  private static final int MOST_UNTHROTTLED_CALLS = 256;

  private static final int FIRST_OVERLAPPING_GPU = 90;

  /** What a series runs on. */
  private record Lane(Contender contender, RotatingBuffers slots) {}

  private final Contenders contenders;
  private final Messages messages;
  private final Loop loop;
  private final long largestMessage;
  private final Kernel empty;
  private final List<Floor> floors;
  private final Map<Series, Lane> lanes = new LinkedHashMap<>();

  /** Collective. Allocates all the memory of the run. */
  RowTimer(Contenders contenders, Messages messages, Loop loop, long largestMessage) {
    this.contenders = contenders;
    this.messages = messages;
    this.loop = loop;
    this.largestMessage = largestMessage;
    Device device = contenders.session().device();
    empty = device.kernel("utility", "empty", Long.BYTES);
    floors =
        device.info().computeCapability() >= FIRST_OVERLAPPING_GPU
            ? List.of(Floor.values())
            : List.of(Floor.EMPTY_KERNEL, Floor.COPY);
    boolean inPlace = loop.placements().contains(true);
    int sets = messages.bufferSets(contenders.all().size());
    FreeMemory.require(
        contenders.session(),
        sets * RotatingBuffers.bytesNeeded(largestMessage, inPlace),
        "Ask for smaller sizes");
    for (Registration registration : messages.registrations()) {
      registration.provide(
          contenders,
          memory -> new RotatingBuffers(memory, contenders.rig().stream(), largestMessage, inPlace),
          (contender, slots) -> add(contender, registration, slots));
    }
  }

  private void add(Contender contender, Registration registration, RotatingBuffers slots) {
    for (int launches : loop.graphLaunches()) {
      lanes.put(new Series(contender.name(), registration, launches), new Lane(contender, slots));
    }
  }

  List<Series> series() {
    return List.copyOf(lanes.keySet());
  }

  /** Collective. Runs every path that will be timed on a small message until it is compiled. */
  void warmUpJit() {
    Workload small =
        new Workload(
            Pattern.EXACT,
            messages.types().getFirst(),
            messages.ops().getFirst(),
            Sizes.KIB / messages.types().getFirst().bytes());
    // A back end's trials share a round, so that more of them do not hold up a slow one.
    int sharers =
        loop.placements().size() * loop.graphLaunches().size() * messages.registrations().size();
    int length =
        Math.ceilDiv(JitWarmUp.CALLS_PER_ROUND / sharers, loop.aggregated()) * loop.aggregated();
    Map<SizeRow.Key, Trial> trials = trials(small, length, false);
    trials.values().forEach(trial -> trial.start(0));
    // A back end has a turn of its own, so that a slow one does not use up the others' time.
    Map<Object, List<Runnable>> turns = new LinkedHashMap<>();
    trials.forEach(
        (key, trial) ->
            turns
                .computeIfAbsent(
                    key instanceof SizeRow.Timed timed ? timed.series().backend() : Floor.class,
                    _ -> new ArrayList<>())
                .add(() -> sample(key, trial)));
    for (List<Runnable> turn : turns.values()) {
      JitWarmUp.run(contenders.session().ranks(), length, () -> turn.forEach(Runnable::run));
    }
    trials.values().forEach(Trial::release);
  }

  /** Collective. */
  SizeRow time(Workload each) {
    Map<SizeRow.Key, Trial> trials = trials(each, loop.calls(), messages.checks() > 0);
    Map<SizeRow.Key, Double> tableMicros = new HashMap<>();
    trials.forEach(
        (key, trial) -> {
          trial.start(loop.warmUps());
          if (key instanceof SizeRow.Timed timed && !trial.isRefused()) {
            int launches = Math.max(1, timed.series().graphLaunches());
            tableMicros.put(key, loop.average().over(trial.wallClock(launches)));
          } else if (key.graph()) {
            // A graph's first replay is slow, and the others have had theirs.
            trial.check();
          }
        });
    for (int sample = 0; sample < loop.samples(); sample++) {
      trials.forEach(RowTimer::sample);
    }
    Map<SizeRow.Key, Cell> cells = new LinkedHashMap<>();
    trials.forEach(
        (key, trial) -> {
          for (int i = loop.samples(); key instanceof SizeRow.Timed && i < messages.checks(); i++) {
            trial.check();
          }
          cells.put(key, finish(key, trial, tableMicros.get(key)));
        });
    return new SizeRow(each, cells);
  }

  private static void sample(SizeRow.Key key, Trial trial) {
    if (key.graph()) {
      trial.sampleQueued();
    } else {
      trial.sampleSubmitted(1, null);
    }
  }

  private Cell finish(SizeRow.Key key, Trial trial, @Nullable Double tableMicros) {
    CaseResult.Builder result = trial.finish(1);
    if (tableMicros != null) {
      result.detail(Timing.TABLE_TIME, tableMicros);
    }
    if (trial.isRefused() || key.graph() || loop.calls() > MOST_UNTHROTTLED_CALLS) {
      return new Cell(result.build(), tableMicros, null);
    }
    Timing host = trial.timing(Lap::hostMicros, loop.calls());
    return new Cell(result.detail("host_us", host).build(), tableMicros, host.median());
  }

  private Map<SizeRow.Key, Trial> trials(Workload each, int length, boolean checked) {
    Map<SizeRow.Key, Trial> trials = new LinkedHashMap<>();
    for (boolean inPlace : loop.placements()) {
      lanes.forEach(
          (series, lane) -> {
            CallLoop calls = lane.slots().calls(each, messages.placement(inPlace), length);
            Submission submission = new Submission(loop.group(), series.graph());
            Trial trial =
                new Trial(
                    contenders, lane.contender(), calls, submission, draft(series, each, inPlace));
            trials.put(
                new SizeRow.Timed(series, inPlace),
                checked ? trial.checked(reproducer(series, each, inPlace)) : trial);
          });
    }
    Lane lane = Objects.requireNonNull(lanes.get(series().getFirst()));
    CallLoop calls = lane.slots().calls(each, messages.placement(false), length);
    for (int launches : loop.graphLaunches()) {
      for (Floor floor : floors) {
        boolean graph = launches > 0;
        CaseResult draft = identify(CaseResult.named(floor.label()), each, graph).build();
        trials.put(
            new SizeRow.OfFloor(floor, graph),
            new Trial(
                contenders,
                lane.contender(),
                calls,
                new Submission(0, graph),
                draft,
                floor.step(empty, contenders.rig().stream(), each.bytes())));
      }
    }
    return trials;
  }

  private CaseResult draft(Series series, Workload each, boolean inPlace) {
    List<String> traits = new ArrayList<>(messages.traits(series.registration()));
    if (loop.group() > 0) {
      traits.add("groups of " + loop.group());
    }
    CaseResult.Builder draft = CaseResult.of(series.backend()).inPlace(inPlace);
    if (!traits.isEmpty()) {
      draft.name(String.join(", ", traits));
    }
    return identify(draft, each, series.graph()).build();
  }

  private static CaseResult.Builder identify(
      CaseResult.Builder draft, Workload each, boolean graph) {
    return draft
        .call(each.type(), each.op(), each.count())
        .method(graph ? Timing.GRAPH_LOOP : Timing.LOOP);
  }

  private List<String> reproducer(Series series, Workload each, boolean inPlace) {
    List<String> arguments =
        new ArrayList<>(
            messages.arguments(series.backend(), each.type(), each.op(), series.registration()));
    // The largest size decides how many slots the calls rotate through.
    boolean rotatesMore =
        RotatingBuffers.slots(each.bytes(), largestMessage, loop.calls())
            > RotatingBuffers.slots(each.bytes(), each.bytes(), loop.calls());
    arguments.addAll(
        List.of(
            "--sizes=" + each.bytes() + (rotatesMore ? "," + largestMessage : ""),
            "--placement=" + (inPlace ? "in" : "out"),
            "--iters=" + loop.iterations(),
            "--agg_iters=" + loop.aggregated(),
            "--cudagraph=" + series.graphLaunches(),
            "--samples=" + loop.samples()));
    return arguments;
  }
}

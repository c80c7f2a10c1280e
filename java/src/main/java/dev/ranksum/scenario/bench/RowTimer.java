package dev.ranksum.scenario.bench;

import dev.ranksum.call.Accuracy;
import dev.ranksum.call.Collective;
import dev.ranksum.call.Collectives;
import dev.ranksum.call.Part;
import dev.ranksum.collective.Backends;
import dev.ranksum.data.Sizes;
import dev.ranksum.device.CpuBinding;
import dev.ranksum.device.Device;
import dev.ranksum.device.Kernel;
import dev.ranksum.execute.AcrossRanks;
import dev.ranksum.execute.FreeMemory;
import dev.ranksum.job.Ranks;
import dev.ranksum.oracle.Placement;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Timing;
import dev.ranksum.scenario.timing.CallLoop;
import dev.ranksum.scenario.timing.CompilerThreads;
import dev.ranksum.scenario.timing.Contender;
import dev.ranksum.scenario.timing.Contenders;
import dev.ranksum.scenario.timing.JitWarmUp;
import dev.ranksum.scenario.timing.Lap;
import dev.ranksum.scenario.timing.Submission;
import dev.ranksum.scenario.timing.TablePass;
import dev.ranksum.scenario.timing.TimedCall;
import dev.ranksum.scenario.timing.TimedStep;
import dev.ranksum.scenario.timing.Trial;
import dev.ranksum.transport.NodeGrid;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Times one call at a time: every series and floor, taking turns sample by sample. */
final class RowTimer {
  /** A longer loop may fill the driver's queue, and then the host waits for the device. */
  private static final int MOST_UNTHROTTLED_CALLS = 256;

  private static final int FIRST_OVERLAPPING_GPU = 90;

  private final Contenders contenders;
  private final SizeBench bench;
  private final Messages messages;
  private final Loop loop;
  private final RankGroups groups;
  private final SizeCases cases;
  private final Kernel empty;
  private final List<Floor> floors;
  private final @Nullable DependentTimer dependent;
  private final @Nullable BareMpi bareMpi;
  private final @Nullable CompilerThreads compilers;
  private final Map<Series, SeriesTarget> lanes = new LinkedHashMap<>();
  private boolean areFloorsWarm;
  private boolean isHarnessWarm;

  /** Collective. Allocates all the memory of the run. */
  RowTimer(Contenders contenders, SizeBench bench, RankGroups groups, long largestMessage) {
    this.contenders = contenders;
    this.bench = bench;
    this.groups = groups;
    messages = bench.messages();
    loop = bench.loop();
    cases = new SizeCases(messages, loop, groups.traits(), largestMessage);
    Device device = contenders.session().device();
    empty = device.kernel("utility", "empty", Long.BYTES);
    boolean overlaps =
        !contenders
            .session()
            .gather(device.info().computeCapability() >= FIRST_OVERLAPPING_GPU)
            .contains(false);
    floors =
        loop.samples() == 0
            ? List.of()
            : overlaps
                ? List.of(Floor.EMPTY_KERNEL, Floor.OVERLAPPED_KERNEL, Floor.COPY)
                : List.of(Floor.EMPTY_KERNEL, Floor.COPY);
    Ranks ranks = contenders.session().ranks();
    // Where ranks outnumber the cores, their kernels share one anyway.
    if (device.info().onHost() && ranks.size() <= Runtime.getRuntime().availableProcessors()) {
      // Linux often wakes two streams' threads on one core, though another is idle.
      contenders.rig().stream().hostCall(() -> CpuBinding.bindToShare(ranks.rank(), ranks.size()));
      compilers = new CompilerThreads(Path.of("/proc/self/task"));
    } else {
      compilers = null;
    }
    bareMpi = floors.isEmpty() ? null : BareMpi.open(contenders, largestMessage);
    boolean model = loop.dependentUpTo().isPresent();
    dependent = model ? new DependentTimer(contenders, cases, groups) : null;
    boolean spare = loop.placements().contains(true) && messages.checks() > 0;
    boolean leadIn = bench.table().standIn();
    FreeMemory.require(
        contenders.session(),
        messages.bufferSets(contenders.all())
            * RotatingBuffers.bytesNeeded(largestMessage, spare, model, leadIn),
        "Ask for smaller sizes");
    for (Registration registration : messages.registrations()) {
      registration.provide(
          contenders,
          memory -> new RotatingBuffers(contenders, memory, largestMessage, spare, model, leadIn),
          (contender, slots) -> add(contender, registration, slots));
    }
  }

  private void add(Contender contender, Registration registration, RotatingBuffers slots) {
    for (int launches : loop.graphLaunches()) {
      lanes.put(
          new Series(contender.name(), registration, launches), new SeriesTarget(contender, slots));
    }
  }

  List<Series> series() {
    return List.copyOf(lanes.keySet());
  }

  /** Those of {@code --placement} that the collective defines, unless that leaves none. */
  List<Boolean> placements(Collective collective) {
    return collective.worksInPlace() || bench.table().standIn() || loop.placements().size() == 1
        ? loop.placements()
        : List.of(false);
  }

  /** Collective. Runs every path that will be timed on a small message until it is compiled. */
  void warmUpJit(TimedCall like) {
    // A back end's trials share a round, so that more of them do not hold up a slow one.
    int sharers =
        loop.placements().size() * loop.graphLaunches().size() * messages.registrations().size();
    int length =
        Math.ceilDiv(JitWarmUp.CALLS_PER_ROUND / sharers, loop.aggregated()) * loop.aggregated();
    Map<SizeRow.Key, Trial> trials =
        started(like.withSize(Sizes.KIB), length, true, new HashMap<>());
    // A back end has a turn of its own, so that a slow one does not use up the others' time.
    Map<Object, List<Runnable>> turns = new LinkedHashMap<>();
    trials.forEach(
        (key, trial) ->
            turns
                .computeIfAbsent(
                    key instanceof SizeRow.Timed timed ? timed.series().backend() : Floor.class,
                    _ -> new ArrayList<>())
                .add(() -> rehearse(key, trial)));
    if (areFloorsWarm) {
      turns.remove(Floor.class);
    }
    areFloorsWarm |= turns.containsKey(Floor.class);
    for (List<Runnable> turn : turns.values()) {
      Runnable round = () -> turn.forEach(Runnable::run);
      if (isHarnessWarm && replaysRunNoJava()) {
        JitWarmUp.runBriefly(round);
      } else {
        JitWarmUp.run(contenders.session().ranks(), length, round);
      }
      isHarnessWarm = true;
    }
    trials.values().forEach(Trial::release);
  }

  /** The host device, a proxy and the mpi back end all run Java while a graph is replayed. */
  private boolean replaysRunNoJava() {
    return !contenders.session().device().info().onHost()
        && NodeGrid.of(contenders.session().ranks()).nodes().size() == 1
        && series().stream()
            .allMatch(
                each -> each.graph() && !Backends.kind(each.backend()).matches("(mpi|plan).*"));
  }

  /** Collective. */
  SizeRow time(TimedCall each) {
    Map<SizeRow.Key, TimedCase> cells = new LinkedHashMap<>();
    Map<SizeRow.Key, Trial> trials = started(each, loop.calls(), false, cells);
    Map<SizeRow.Key, TableTimes> tables = new HashMap<>();
    trials.forEach(
        (key, trial) -> {
          if (key instanceof SizeRow.Timed timed) {
            List<TablePass.Times> byRank =
                trial.timeForTable(loop.table(), timed.series().graphLaunches());
            tables.put(key, TableTimes.of(byRank, loop.average(), bench.ranksPerProcess()));
          } else if (key.graph()) {
            // A graph's first replay is slow, and the others have had theirs.
            trial.check();
          }
        });
    if (compilers != null) {
      // A warm-up leaves them a backlog, which is worth more patience where more samples follow.
      compilers.awaitRest(2 * loop.samples());
      trials.values().forEach(trial -> trial.beforeEachSample(() -> compilers.awaitRest(1)));
    }
    for (int sample = 0; sample < loop.samples(); sample++) {
      trials.forEach(RowTimer::sample);
    }
    trials.forEach((key, trial) -> cells.put(key, finish(key, trial, tables.get(key))));
    // Groups of ranks round a size in their own ways, and must decide alike.
    if (dependent != null
        && contenders
            .session()
            .gather(each.bytes() <= loop.dependentUpTo().orElseThrow())
            .contains(true)) {
      Map<Series, SeriesTarget> taken = new LinkedHashMap<>(lanes);
      taken
          .keySet()
          .removeIf(it -> !it.graph() || !trials.containsKey(new SizeRow.Timed(it, false)));
      cells.putAll(dependent.time(each, taken));
    }
    return new SizeRow(each, cells, Instant.now());
  }

  private void rehearse(SizeRow.Key key, Trial trial) {
    if (key instanceof SizeRow.Timed) {
      TablePass.Times _ = trial.ownTableTimes(loop.table(), key.graph() ? 1 : 0);
    }
    if (loop.samples() > 0) {
      sample(key, trial);
    }
  }

  private static void sample(SizeRow.Key key, Trial trial) {
    if (key.graph()) {
      trial.sampleQueued();
    } else {
      trial.sampleSubmitted(1, null);
    }
  }

  private TimedCase finish(SizeRow.Key key, Trial trial, @Nullable TableTimes table) {
    CaseResult.Builder result;
    if (key instanceof SizeRow.Timed timed && table != null) {
      // Replays repeat their data, so several of them do not count as a judged pass.
      int judged = loop.samples() + (timed.series().graphLaunches() > 1 ? 0 : 1);
      for (int i = judged; i < messages.checks(); i++) {
        trial.check();
      }
      result =
          loop.samples() == 0 ? trial.finish(() -> Timing.of(table.micros())) : trial.finish(1);
      result.detail(Timing.TABLE_TIME, table.micros());
    } else {
      result = trial.finish(1);
    }
    if (key.graph() || loop.samples() == 0 || loop.calls() > MOST_UNTHROTTLED_CALLS) {
      return new TimedCase(groups.withAllFailures(result.build()), table, null);
    }
    Timing host = trial.timing(Lap::hostMicros, loop.calls());
    return new TimedCase(
        groups.withAllFailures(result.detail("host_us", host).build()), table, host.median());
  }

  /**
   * The trials that can run, after their warm-up. Each of the others gets a cell in {@code
   * refused}.
   */
  private Map<SizeRow.Key, Trial> started(
      TimedCall each, int length, boolean rehearsal, Map<SizeRow.Key, TimedCase> refused) {
    int warmUps = rehearsal ? 0 : loop.warmUps();
    Map<SizeRow.Key, Trial> trials = new LinkedHashMap<>();
    for (boolean inPlace : placements(each.collective())) {
      for (Series series : series()) {
        SizeRow.Timed key = new SizeRow.Timed(series, inPlace);
        AcrossRanks.refusal(
                contenders.session().ranks(),
                () -> trials.put(key, trial(key, each, length, !rehearsal)))
            .or(() -> Objects.requireNonNull(trials.get(key)).start(warmUps))
            .ifPresent(
                reason -> {
                  trials.remove(key);
                  refused.put(
                      key,
                      new TimedCase(
                          cases.draft(key, each).unsupported(reason, false).build(), null, null));
                });
      }
    }
    trials.forEach(
        (key, trial) -> {
          // Only a series that took the call out of place is sure to take its lead-in.
          if (key instanceof SizeRow.Timed timed
              && trials.containsKey(new SizeRow.Timed(timed.series(), false))) {
            Objects.requireNonNull(lanes.get(timed.series())).slots().leadIn(trial, each);
          }
        });
    if (!trials.isEmpty() && !floors.isEmpty()) {
      addFloors(each, length, trials, warmUps);
    }
    return trials;
  }

  private Trial trial(SizeRow.Timed key, TimedCall each, int length, boolean checked) {
    SeriesTarget lane = Objects.requireNonNull(lanes.get(key.series()));
    Placement placement = messages.placement(key.inPlace());
    // Only NCCL is known to put up with a call that has no meaning.
    boolean undefined =
        key.inPlace()
            && !each.collective().worksInPlace()
            && bench.table().standIn()
            && Backends.kind(lane.contender().name()).startsWith("nccl");
    CallLoop calls =
        undefined
            ? lane.slots().overlapping(each, placement, length)
            : lane.slots().calls(each, placement, lane.contender().accuracy(), length);
    Trial trial =
        new Trial(
            contenders,
            lane.contender(),
            calls,
            new Submission(loop.group(), key.graph()),
            cases.draft(key, each).build());
    return checked && !undefined && messages.checks() > 0
        ? trial.checked(cases.reproducer(key, each))
        : trial;
  }

  private void addFloors(TimedCall each, int length, Map<SizeRow.Key, Trial> trials, int warmUps) {
    SeriesTarget lane = Objects.requireNonNull(lanes.get(series().getFirst()));
    CallLoop calls = lane.slots().calls(each, messages.placement(false), Accuracy.STRICT, length);
    long received =
        each.collective().parts(each.call(), groups.own().rank(), each.ranks()).stream()
                .mapToLong(Part::length)
                .sum()
            * each.call().type().bytes();
    Map<SizeRow.OfFloor, TimedStep> steps = new LinkedHashMap<>();
    for (int launches : loop.graphLaunches()) {
      for (Floor floor : floors) {
        steps.put(
            new SizeRow.OfFloor(floor, launches > 0),
            floor.step(empty, contenders.rig().stream(), received));
      }
    }
    if (bareMpi != null && each.collective().equals(Collectives.ALL_REDUCE)) {
      steps.put(new SizeRow.OfFloor(Floor.BARE_MPI, false), bareMpi.step(each.bytes()));
    }
    steps.forEach(
        (key, step) -> {
          Submission submission = new Submission(0, key.graph());
          CaseResult draft = cases.draft(key, each).build();
          Trial trial = new Trial(contenders, lane.contender(), calls, submission, draft, step);
          if (trial.start(warmUps).isEmpty()) {
            trials.put(key, trial);
          }
        });
  }
}

package dev.ranksum.scenario.bench;

import dev.ranksum.call.AllReduceRmsNorm;
import dev.ranksum.oracle.Placement;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Timing;
import dev.ranksum.scenario.timing.Contenders;
import dev.ranksum.scenario.timing.Lap;
import dev.ranksum.scenario.timing.Submission;
import dev.ranksum.scenario.timing.TimedCall;
import dev.ranksum.scenario.timing.TimedStep;
import dev.ranksum.scenario.timing.Trial;
import java.util.LinkedHashMap;
import java.util.Map;

/** Times calls with a {@link DependentKernel} between them, and takes that kernel's time off. */
final class DependentTimer {
  private final Contenders contenders;
  private final SizeCases cases;
  private final Loop loop;
  private final RankGroups groups;
  private final DependentKernel kernel;

  DependentTimer(Contenders contenders, SizeCases cases, RankGroups groups) {
    this.contenders = contenders;
    this.cases = cases;
    this.groups = groups;
    loop = cases.loop();
    kernel = new DependentKernel(contenders);
  }

  /** Collective. A cell for each of these series, which took the call, and one for the kernel. */
  Map<SizeRow.Key, TimedCase> time(TimedCall each, Map<Series, SeriesTarget> lanes) {
    Map<SizeRow.Key, TimedCase> cells = new LinkedHashMap<>();
    if (lanes.isEmpty()) {
      return cells;
    }
    if (each.collective() instanceof AllReduceRmsNorm) {
      String reason =
          "a fused call may read its residual before the dependent kernel has written it";
      for (Series series : lanes.keySet()) {
        SizeRow.Key key = new SizeRow.Dependent(series);
        cells.put(
            key,
            new TimedCase(cases.draft(key, each).unsupported(reason, false).build(), null, null));
      }
      return cells;
    }
    SizeRow.Key floor = new SizeRow.OfFloor(Floor.DEPENDENT_KERNEL, true);
    Trial alone = trial(floor, each, lanes.values().iterator().next(), (_, _) -> {});
    if (alone.start(0).isPresent()) {
      return cells;
    }
    Map<SizeRow.Key, Trial> trials = new LinkedHashMap<>(Map.of(floor, alone));
    lanes.forEach(
        (series, lane) -> {
          SizeRow.Key key = new SizeRow.Dependent(series);
          TimedStep call = Trial.calling(lane.contender(), each.call(), contenders.rig().stream());
          Trial trial = trial(key, each, lane, call);
          if (cases.messages().checks() > 0) {
            trial.checked(cases.dependentReproducer(series, each));
          }
          trial.start(0);
          trials.put(key, trial);
        });
    // A graph's first replay is slow.
    for (int i = 0; i < Math.max(1, cases.messages().checks() - loop.samples()); i++) {
      trials.values().forEach(Trial::check);
    }
    for (int sample = 0; sample < loop.samples(); sample++) {
      trials.values().forEach(Trial::sampleQueued);
    }
    double own = alone.timing(Lap::deviceMicros, loop.calls()).median();
    trials.forEach(
        (key, trial) -> {
          CaseResult.Builder result = key.equals(floor) ? trial.finish(1) : finish(trial, own);
          cells.put(key, new TimedCase(groups.withAllFailures(result.build()), null, null));
        });
    return cells;
  }

  private Trial trial(SizeRow.Key key, TimedCall each, SeriesTarget lane, TimedStep step) {
    Placement placement = cases.messages().placement(false);
    long offset = (long) placement.inputOffset() * each.call().type().bytes();
    RotatingBuffers slots = lane.slots();
    return new Trial(
        contenders,
        lane.contender(),
        slots.calls(each, placement, lane.contender().accuracy(), loop.calls()),
        Submission.GRAPH,
        cases.draft(key, each).build(),
        kernel.around(step, each, slots.modelInput() + offset, slots.modelOutput() + offset));
  }

  private CaseResult.Builder finish(Trial trial, double kernelMicros) {
    if (trial.isRefused()) {
      return trial.finish(1);
    }
    Timing both = trial.timing(Lap::deviceMicros, loop.calls());
    return trial.finish(() -> both.less(kernelMicros)).detail("with_kernel_us", both);
  }
}

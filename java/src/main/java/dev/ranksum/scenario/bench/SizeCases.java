package dev.ranksum.scenario.bench;

import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Timing;
import dev.ranksum.scenario.timing.Blocking;
import dev.ranksum.scenario.timing.TimedCall;
import java.util.ArrayList;
import java.util.List;

/**
 * Names the cases of a run by size, and words the command that repeats each.
 *
 * @param jobTraits what sets every case of this job apart
 */
record SizeCases(Messages messages, Loop loop, List<String> jobTraits, long largestMessage) {
  CaseResult.Builder draft(SizeRow.Key key, TimedCall each) {
    String method = key.graph() ? Timing.GRAPH_LOOP : Timing.LOOP;
    return each.identify(
        switch (key) {
          case SizeRow.OfFloor floor ->
              CaseResult.named(floor.floor().label())
                  .method(
                      floor.floor() == Floor.DEPENDENT_KERNEL ? Timing.GRAPH_DEPENDENT : method);
          case SizeRow.Dependent dependent ->
              named(new SizeRow.Timed(dependent.series(), false)).method(Timing.GRAPH_DEPENDENT);
          case SizeRow.Timed timed ->
              named(timed)
                  .method(loop.table().blocking() == Blocking.NONE ? method : method + "-blocking");
        });
  }

  private CaseResult.Builder named(SizeRow.Timed key) {
    List<String> traits = new ArrayList<>(jobTraits);
    traits.addAll(messages.traits(key.series().registration()));
    if (loop.group() > 0) {
      traits.add("groups of " + loop.group());
    }
    CaseResult.Builder draft = CaseResult.of(key.series().backend()).inPlace(key.inPlace());
    return traits.isEmpty() ? draft : draft.name(String.join(", ", traits));
  }

  List<String> dependentReproducer(Series series, TimedCall each) {
    List<String> arguments = new ArrayList<>(reproducer(new SizeRow.Timed(series, false), each));
    arguments.add("--dependent=" + each.bytes());
    return arguments;
  }

  List<String> reproducer(SizeRow.Timed key, TimedCall each) {
    Series series = key.series();
    List<String> arguments =
        new ArrayList<>(messages.arguments(series.backend(), each, series.registration()));
    long bytes = each.call().bytes(each.ranks());
    // The largest size decides how many slots the calls rotate through.
    boolean rotatesMore =
        RotatingBuffers.slots(bytes, largestMessage, loop.calls())
            > RotatingBuffers.slots(bytes, bytes, loop.calls());
    // A size is rounded to whole parts, and --count is not.
    if (each.withSize(bytes).equals(each)) {
      arguments.add("--sizes=" + bytes + (rotatesMore ? "," + largestMessage : ""));
    }
    arguments.addAll(
        List.of(
            "--placement=" + (key.inPlace() ? "in" : "out"),
            "--iters=" + loop.iterations(),
            "--agg_iters=" + loop.aggregated(),
            "--cudagraph=" + series.graphLaunches(),
            "--samples=" + loop.samples()));
    return arguments;
  }
}

package dev.ranksum.scenario.nightly;

import dev.ranksum.data.Status;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Failure;
import dev.ranksum.report.ResultFile;
import dev.ranksum.report.ResultRecorder;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.Words;
import dev.ranksum.report.compare.Comparison;
import dev.ranksum.report.compare.ComparisonTable;
import dev.ranksum.report.history.NightSetup;
import dev.ranksum.report.history.StoredRun;
import dev.ranksum.scenario.nightly.Baselines.Baseline;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Holds a night's jobs against their baselines, and records what is slower or was not judged. */
record Regressions(
    NightOptions options, Baselines baselines, StepRunner runner, ResultRecorder recorder) {
  /** Regressions recorded for one job; {@code compare} lists them all. */
  private static final int MOST_RECORDED = 200;

  /** The detail that a night has once {@code --baseline} has served; it outlives a resumption. */
  private static final String NAMED_BASELINE = "baseline";

  /** Records the regressions of a step that passed, and says what it was compared with. */
  String record(NightStep step, RunResult result, Path directory) {
    RunResult night = recorder.snapshot();
    NightSetup setup = NightSetup.of(night.environment(), night.details());
    Optional<Baseline> baseline =
        baselines.of(step, result, setup, options.jobs().backends().size() == 1, recorder::warn);
    List<RunResult> base = baseline.map(each -> comparable(step, each, result)).stream().toList();
    Comparison comparison = new Comparison(base, List.of(result), options.thresholds());
    comparison.warnings().forEach(recorder::warn);
    String reproducer =
        baseline.map(each -> compareCommand(each, directory)).orElse(runner.reproducer(step));
    comparison.findings().stream()
        .filter(finding -> finding.status() != Status.PASS)
        .limit(MOST_RECORDED)
        .forEach(finding -> recorder.add(finding.toCase(reproducer)));
    if (step.command().equals("bench")
        && comparison.findings().stream().anyMatch(each -> each.status() == Status.SLOW)) {
      base.forEach(run -> keepForCharts(run, step, directory));
    }
    if (baseline.filter(Baseline::named).isPresent()) {
      recorder.detail(NAMED_BASELINE, baseline.get().path().toString());
      if (comparison.findings().isEmpty()) {
        unusable("--baseline has no usable case for " + step);
      }
    }
    if (step.command().equals("bench")) {
      qualify(step, baseline.isPresent(), comparison);
    }
    return baseline.map(each -> "against " + each.path()).orElse("no baseline")
        + (comparison.findings().isEmpty() ? "" : ": " + ComparisonTable.verdict(comparison));
  }

  /** A copy, since the baseline may be pruned or moved before the page is read. */
  private static void keepForCharts(RunResult base, NightStep step, Path directory) {
    boolean ownBackend = base.environment().backends().contains(step.backend());
    List<CaseResult> cases =
        base.cases().stream()
            .filter(
                each ->
                    each.backend() != null
                        && (!ownBackend || each.backend().equals(step.backend())))
            .toList();
    ResultFile.write(base.with(base.command(), cases), directory.resolve(StoredRun.BASELINE));
  }

  private void qualify(NightStep step, boolean hasBaseline, Comparison comparison) {
    if (hasBaseline) {
      comparison.caveats().forEach(caveat -> recorder.caveat(caveat + " in " + step));
    } else {
      String limits = options.thresholds().asOption().isEmpty() ? "" : " against an earlier night";
      recorder.caveat(RunResult.SPEED_NOT_JUDGED + limits + ": " + step + " has no baseline");
      recorder.warn(
          step + " has no good night with the same options, set-up and shape to be compared with");
    }
  }

  /** A night that was told what to compare with must not pass having compared nothing with it. */
  void requireNamedBaselineUsed() {
    RunResult night = recorder.snapshot();
    if (options.baseline() != null
        && !night.details().containsKey(NAMED_BASELINE)
        && night.cases().stream().noneMatch(CaseResult::failed)) {
      unusable("--baseline " + options.baseline() + " has no job of this night's back ends");
    }
  }

  private void unusable(String why) {
    Failure failure = Failure.of("baseline", why + ", so nothing was compared with it", null);
    recorder.add(CaseResult.named("the baseline").failure(Status.ERROR, failure).build());
  }

  /** A size that only the larger shape has is not lost. */
  private RunResult comparable(NightStep step, Baseline baseline, RunResult tonight) {
    RunResult base = baseline.run();
    String shape = base.environment().shape();
    if (baseline.named() || shape.equals(tonight.environment().shape())) {
      return base;
    }
    recorder.caveat(step + " was judged against a larger job: " + shape);
    Set<String> keys = tonight.cases().stream().map(CaseResult::key).collect(Collectors.toSet());
    return base.with(
        base.command(), base.cases().stream().filter(each -> keys.contains(each.key())).toList());
  }

  private String compareCommand(Baseline baseline, Path directory) {
    return Stream.of(options.jobs().launcher().getFirst(), "compare", baseline.path(), directory)
            .map(word -> Words.quoted(word.toString()))
            .collect(Collectors.joining(" "))
        + options.thresholds().asOption();
  }
}

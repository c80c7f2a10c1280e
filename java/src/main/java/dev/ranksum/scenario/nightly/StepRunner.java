package dev.ranksum.scenario.nightly;

import dev.ranksum.data.Durations;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Status;
import dev.ranksum.report.EarlierRuns;
import dev.ranksum.report.Environment;
import dev.ranksum.report.Failure;
import dev.ranksum.report.OutputFiles;
import dev.ranksum.report.ReportFormat;
import dev.ranksum.report.ResultFile;
import dev.ranksum.report.ResultRecorder;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.Secrets;
import dev.ranksum.report.Words;
import dev.ranksum.scenario.jobs.ChildJob;
import dev.ranksum.scenario.jobs.StopRequest;
import dev.ranksum.scenario.nightly.NightOptions.Jobs;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Runs a step's job, again after a crash or hang where it can go on, and trusts no silent pass. */
record StepRunner(Jobs jobs, Set<ReportFormat> forms, StopRequest stop) {

  /**
   * How a step ended.
   *
   * @param whole whether it got to its last case
   * @param refused whether the job refused its options
   */
  record Ending(RunResult result, boolean whole, boolean stopped, boolean refused, int launches) {}

  Ending run(NightStep step, Path directory) {
    OutputFiles.createDirectories(directory);
    RunResult left =
        Files.exists(directory.resolve(ResultFile.NAME)) ? read(step, directory) : null;
    if (left == null || isWhole(step, directory)) {
      // The night was killed before it could record this. Run afresh, the job might pass.
      if (left != null
          && left.outcome().compareTo(step.resumes() ? Status.ERROR : Status.WRONG) >= 0) {
        return new Ending(left, true, false, false, 0);
      }
      // A job that never starts then leaves an unfinished result, not an earlier one or none.
      blank(step, directory, Set.of()).suspend();
    }
    List<String> command = new ArrayList<>(command(step));
    command.addAll(List.of("--out", directory.toAbsolutePath().toString()));
    if (step.resumes()) {
      command.add("--resume");
    }
    long casesBefore = casesOfBackends(read(step, directory));
    for (int launch = 1; ; launch++) {
      ChildJob child = ChildJob.run(command, directory, jobs.silence(), stop);
      RunResult result = read(step, directory);
      boolean accounted =
          result.status() != Status.INCOMPLETE && result.status().exitCode() == child.exitCode();
      if (!(accounted && result.status() == Status.PASS) && stop.comesSoon()) {
        return new Ending(result, false, true, false, launch);
      }
      if (result.status() == Status.INCOMPLETE || (result.status() == Status.PASS && !accounted)) {
        result = blame(step, directory, child);
      }
      boolean whole = isWhole(step, directory);
      boolean refused = child.exitCode() == RanksumException.Kind.BAD_INPUT.exitCode();
      // A job that failed outside any case would only fail there again.
      boolean advanced = casesOfBackends(result) > casesBefore;
      if (whole || refused || !advanced || launch > jobs.restarts()) {
        return new Ending(result, whole, false, refused, launch);
      }
      casesBefore = casesOfBackends(result);
    }
  }

  /** Whether another launch would start afresh. */
  private static boolean isWhole(NightStep step, Path directory) {
    return !step.resumes() || Files.exists(directory.resolve(EarlierRuns.FINISHED_FILE));
  }

  String reproducer(NightStep step) {
    return Words.command(command(step).stream().map(Secrets::masked).toList());
  }

  private List<String> command(NightStep step) {
    List<String> words = new ArrayList<>(jobs.launcher());
    words.add(step.command());
    words.addAll(step.arguments());
    return words;
  }

  private RunResult blame(NightStep step, Path directory, ChildJob child) {
    boolean hang = child.silent() || child.exitCode() == Status.HANG.exitCode();
    String how =
        child.silent()
            ? "wrote nothing for " + Durations.format(jobs.silence()) + ", and was ended"
            : "ended with exit code " + child.exitCode();
    String diagnosis =
        "the "
            + step.command()
            + " job "
            + how
            + (child.lastWords().isEmpty() ? "" : ".\nIts last words:\n" + child.lastWords());
    ResultRecorder recorder = ResultRecorder.reopen(directory, forms);
    recorder.fail(
        hang ? Status.HANG : Status.ERROR,
        Failure.of(child.silent() ? "hang" : "crash", diagnosis, reproducer(step)));
    return recorder.finish();
  }

  private RunResult read(NightStep step, Path directory) {
    try {
      return ResultFile.read(directory);
    } catch (RanksumException e) {
      ResultRecorder recorder = blank(step, directory, forms);
      recorder.fail(Status.ERROR, Failure.of("damaged", e.getMessage(), reproducer(step)));
      return recorder.finish();
    }
  }

  private static ResultRecorder blank(NightStep step, Path directory, Set<ReportFormat> forms) {
    List<String> backends = step.backend() == null ? List.of() : List.of(step.backend());
    return ResultRecorder.start(
        directory, step.command(), Environment.builder().backends(backends).build(), forms);
  }

  private static long casesOfBackends(RunResult result) {
    return result.cases().stream().filter(each -> each.backend() != null).count();
  }
}

package dev.ranksum.scenario.compare;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Status;
import dev.ranksum.report.Environment;
import dev.ranksum.report.Failure;
import dev.ranksum.report.OutputFiles;
import dev.ranksum.report.ReportFormat;
import dev.ranksum.report.ResultFile;
import dev.ranksum.report.ResultRecorder;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.Words;
import dev.ranksum.report.compare.ComparedCase;
import dev.ranksum.report.compare.Comparison;
import dev.ranksum.report.compare.ComparisonInput;
import dev.ranksum.report.compare.ComparisonTable;
import dev.ranksum.report.compare.Thresholds;
import dev.ranksum.report.history.StoredRun;
import dev.ranksum.report.nccltests.NcclTests;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Compares two stored results. */
public final class Compare {
  private static final String COMMAND = "compare";
  private static final int MOST_FAULTS = 10;

  private final Comparison comparison;
  private final List<String> faults = new ArrayList<>();
  private final List<String> warnings = new ArrayList<>();
  private final Environment environment;

  public Compare(Path basePath, Path newPath, Thresholds thresholds) {
    List<RunResult> base = ComparisonInput.read(basePath);
    List<RunResult> next = ComparisonInput.read(newPath);
    if (Collections.disjoint(commands(base), commands(next))) {
      throw RanksumException.badInput(
          "%s is a run of %s, and %s of %s. Compare runs of one command"
              .formatted(basePath, commands(base).getLast(), newPath, commands(next).getLast()));
    }
    comparison = new Comparison(base, next, thresholds);
    boolean passed = next.stream().allMatch(run -> run.outcome() == Status.PASS);
    if (passed) {
      requireLikeFiles(basePath, base.getLast(), newPath, next.getLast());
    }
    if (passed && comparison.findings().isEmpty()) {
      throw RanksumException.badInput(
          basePath
              + " has no passed case of a back end that "
              + newPath
              + " could be compared with");
    }
    for (RunResult run : next) {
      // No row of the table has these, since they belong to no case of the base.
      run.cases().stream()
          .filter(each -> each.type() == null)
          .flatMap(each -> each.failures().stream())
          .limit(MOST_FAULTS)
          .forEach(fault -> faults.add(fault.diagnosis()));
      warnings.addAll(NcclTests.made(run) ? run.warnings() : List.of());
    }
    List<ComparedCase> timed =
        comparison.findings().stream().filter(each -> each.after() != null).toList();
    if (comparison.status() == Status.ERROR
        && passed
        && timed.stream().allMatch(each -> each.kind() == ComparedCase.Kind.UNJUDGED)) {
      throw RanksumException.badInput(
          basePath + " has no usable time: all are missing, zero or not numbers");
    }
    warnings.addAll(comparison.warnings());
    warnings.addAll(thresholds.idleLimits(next));
    environment =
        next.getLast().environment().toBuilder()
            .backends(List.of())
            .commandLine(List.of("ranksum", COMMAND, basePath.toString(), newPath.toString()))
            .build();
  }

  /** A file of nccl-tests may be of any program and size of job, which says nothing of speed. */
  private static void requireLikeFiles(
      Path basePath, RunResult base, Path newPath, RunResult next) {
    if (!(NcclTests.made(next) || NcclTests.made(base))
        || base.command().equals(StoredRun.NIGHTLY)
        || next.command().equals(StoredRun.NIGHTLY)) {
      return;
    }
    int was = base.environment().ranks();
    int now = next.environment().ranks();
    if (!kinds(base).isEmpty() && Collections.disjoint(kinds(base), kinds(next))) {
      throw RanksumException.badInput(
          "%s and %s have no case in common: the first is of %s, and the second of %s"
              .formatted(
                  basePath,
                  newPath,
                  kinds(base).getFirst(),
                  String.join("; ", kinds(next).stream().limit(3).toList())));
    }
    if (was != now && was > 0 && now > 0) {
      throw RanksumException.badInput(
          "%s is of %s, and %s of %s. Compare jobs of one size"
              .formatted(basePath, Words.count(was, "rank"), newPath, Words.count(now, "rank")));
    }
  }

  private static List<String> kinds(RunResult run) {
    return run.cases().stream()
        .filter(each -> each.backend() != null && each.type() != null)
        .map(
            each ->
                each.collectiveOrDefault() + (each.name() == null ? "" : " (" + each.name() + ")"))
        .distinct()
        .toList();
  }

  public Status status() {
    return comparison.status();
  }

  public void print(PrintStream out) {
    ComparisonTable.rows(comparison).forEach(out::println);
    warnings.forEach(warning -> out.println("warning: " + Words.printable(warning)));
    faults.forEach(fault -> out.println("the new run failed: " + Words.printable(fault)));
    out.println(ComparisonTable.verdict(comparison));
  }

  /** Writes the verdicts as a result of their own, and returns its directory. */
  public Path record(@Nullable Path out, Set<ReportFormat> forms) {
    Path directory = out != null ? out : OutputFiles.newDirectory(Path.of("results"), COMMAND);
    if (Files.exists(directory.resolve(ResultFile.NAME))
        && !ResultFile.read(directory).command().equals(COMMAND)) {
      throw RanksumException.badInput(
          "--out "
              + directory
              + " holds a run's result, which would be lost. Name another directory");
    }
    ResultRecorder recorder = ResultRecorder.start(directory, COMMAND, environment, forms);
    comparison.caveats().forEach(recorder::caveat);
    warnings.forEach(recorder::warn);
    comparison.findings().forEach(finding -> recorder.add(finding.toCase(null)));
    if (comparison.findings().stream().noneMatch(finding -> finding.status() == status())) {
      recorder.fail(
          status(),
          Failure.of(
              "status",
              "the new run itself is "
                  + status().label()
                  + (faults.isEmpty() ? "" : ": " + faults.getFirst()),
              null));
    }
    recorder.finish();
    return directory;
  }

  private static List<String> commands(List<RunResult> runs) {
    return runs.stream().map(RunResult::command).toList();
  }
}

package dev.ranksum.report.compare;

import dev.ranksum.data.RanksumException;
import dev.ranksum.report.ResultFile;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.history.Archive;
import dev.ranksum.report.history.StoredRun;
import dev.ranksum.report.nccltests.NcclTests;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Reads one side of a comparison. */
public final class ComparisonInput {
  private ComparisonInput() {}

  /** A run's directory or file, a night with all its jobs, or a file from nccl-tests. */
  public static List<RunResult> read(Path path) {
    if (!Files.isDirectory(path) && !path.endsWith(ResultFile.NAME)) {
      return List.of(NcclTests.read(path).orElseGet(() -> ResultFile.read(path)));
    }
    RunResult run = ResultFile.read(path);
    if (!run.command().equals(StoredRun.NIGHTLY)) {
      return List.of(run);
    }
    Archive night =
        Archive.scan(
            List.of(Files.isDirectory(path) ? path : path.toAbsolutePath().resolveSibling("")));
    if (!night.problems().isEmpty()) {
      throw RanksumException.badInput(night.problems().getFirst());
    }
    return night.runs().getFirst().withSteps().stream()
        .map(step -> ResultFile.read(step.file()))
        .toList();
  }
}

package dev.ranksum.report;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Clears a directory for a new run and loses nothing. launch/parts/out.sh does the same to a pass,
 * before anything can fail.
 */
public final class EarlierRuns {
  /** Where a directory's earlier runs are kept. Reports do not look into it. */
  public static final String DIRECTORY = "earlier-runs";

  /** An empty file beside result.json, once a sweep has nothing left to resume. */
  public static final String FINISHED_FILE = "sweep-finished";

  private static final List<String> FILES =
      Stream.concat(
              Stream.of(ResultFile.NAME, Journal.FILE, "summary.json", FINISHED_FILE),
              Stream.of(ReportFormat.values()).map(ReportFormat::fileName))
          .toList();

  private EarlierRuns() {}

  /** Gives a warning if the run that it moved had failed. The caller holds the lock. */
  static Optional<String> setAside(Path directory) {
    RunResult earlier = null;
    boolean worthKeeping = Files.exists(directory.resolve(ResultFile.NAME));
    try {
      if (worthKeeping) {
        earlier = ResultFile.read(directory);
        worthKeeping = !isBlank(earlier);
      }
    } catch (RanksumException _) {
      // A damaged or newer result is kept too.
    }
    Path kept =
        worthKeeping ? OutputFiles.newDirectory(directory.resolve(DIRECTORY), "moved") : null;
    for (String name : FILES) {
      Path file = directory.resolve(name);
      try {
        if (kept == null) {
          Files.deleteIfExists(file);
        } else if (Files.exists(file)) {
          Files.move(file, kept.resolve(name));
        }
      } catch (IOException e) {
        throw OutputFiles.cannotWrite(file, e);
      }
    }
    return earlier == null || earlier.outcome().compareTo(Status.INCOMPLETE) <= 0
        ? Optional.empty()
        : Optional.of(
            "the %s that was in this directory (%s) is now in %s"
                .formatted(earlier.command(), earlier.outcome().label(), kept));
  }

  /** Whether a run never got as far as to learn anything. */
  static boolean isBlank(RunResult run) {
    return run.status() == Status.INCOMPLETE
        && run.environment().ranks() == 0
        && run.running() == null
        && run.cases().isEmpty();
  }
}

package dev.ranksum.report.history;

import dev.ranksum.data.Status;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * A result on disk.
 *
 * @param steps the jobs of a night; none for any other run
 */
public record StoredRun(Path file, Summary summary, List<StoredRun> steps) {
  /** The command of a night's own result. */
  public static final String NIGHTLY = "nightly";

  /** The command of a search for bad nodes. */
  public static final String LOCATE = "locate";

  /** Beside the result of a night's slow job: the timed cases that it was compared with. */
  public static final String BASELINE = "baseline.json";

  /** Where a night keeps all that one of its jobs printed, beside the job's result. */
  public static final String LOG = "log.txt";

  public Path directory() {
    return file.toAbsolutePath().resolveSibling("").normalize();
  }

  public boolean isNight() {
    return summary.command().equals(NIGHTLY);
  }

  /** Of a night. */
  public NightSetup setup() {
    return Objects.requireNonNull(summary.setup());
  }

  /** A wrong clock made it, so it is not known to be later than any other run. */
  public boolean isInTheFuture() {
    return summary.started().isAfter(Instant.now());
  }

  /** Its steps, then itself. */
  public List<StoredRun> withSteps() {
    return Stream.concat(steps.stream(), Stream.of(this)).toList();
  }

  public Status outcome() {
    return steps.stream().map(StoredRun::outcome).reduce(summary.outcome(), Status::worst);
  }
}

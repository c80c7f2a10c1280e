package dev.ranksum.report.history;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Status;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.DirectoryLock;
import dev.ranksum.report.OutputFiles;
import dev.ranksum.report.ResultFile;
import dev.ranksum.report.ResultJson;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.Timing;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The little that trends need from a run. The nightly run stores it beside each result, so that a
 * year's report does not read gigabytes of passed cases.
 *
 * @param resultBytes the length of the result file; a stored summary is used only if that holds
 * @param endedMillis when it finished, or else was last heard of; only a night's is used
 * @param series the options that nights must share to replace each other
 * @param setup null but for a night
 */
public record Summary(
    int format,
    long resultBytes,
    String command,
    Status outcome,
    boolean finished,
    long startedMillis,
    long endedMillis,
    String shape,
    String series,
    @Nullable NightSetup setup,
    List<Part> backends,
    @Nullable String firstFailure) {

  /** The key of a night's series among its result's details. */
  public static final String SERIES = "series";

  private static final String FILE = "summary.json";
  private static final int FORMAT = 1;

  /** One back end's share of the run, with the ends of its first timed curve. */
  public record Part(
      String backend,
      Status outcome,
      @Nullable String librarySha256,
      @Nullable Point smallest,
      @Nullable Point largest) {
    public Part {
      Objects.requireNonNull(backend);
      Objects.requireNonNull(outcome);
    }
  }

  /** One timed case. */
  public record Point(String title, double medianUs, @Nullable Double busbwGbs) {}

  public Summary {
    Objects.requireNonNull(command);
    Objects.requireNonNull(outcome);
    Objects.requireNonNull(shape);
    Objects.requireNonNull(series);
    backends = List.copyOf(backends);
  }

  /** Summarises a result file, from the stored summary if there is a sound one. */
  static Summary of(Path file) {
    Path stored = file.resolveSibling(FILE);
    if (file.endsWith(ResultFile.NAME) && Files.exists(stored)) {
      try {
        Summary summary = ResultFile.readVersioned(stored, Summary.class, FORMAT);
        if (summary.finished
            && !summary.command.equals(StoredRun.NIGHTLY)
            && summary.resultBytes == Files.size(file)) {
          return summary;
        }
      } catch (RanksumException | IOException _) {
        // The result itself has all that the summary had.
      }
    }
    return of(file, ResultFile.read(file));
  }

  /** Stores the summary of the run in a directory. */
  public static void store(Path directory, RunResult run) {
    Summary summary = of(directory.resolve(ResultFile.NAME), run);
    OutputFiles.replace(directory.resolve(FILE), out -> ResultJson.MAPPER.writeValue(out, summary));
  }

  static Summary of(Path file, RunResult run) {
    Map<String, List<CaseResult>> byBackend = new LinkedHashMap<>();
    run.environment().backends().forEach(backend -> byBackend.put(backend, new ArrayList<>()));
    for (CaseResult each : run.cases()) {
      if (each.backend() != null) {
        byBackend.computeIfAbsent(each.backend(), _ -> new ArrayList<>()).add(each);
      }
    }
    List<Part> parts = new ArrayList<>();
    byBackend.forEach((backend, cases) -> parts.add(part(run, backend, cases)));
    try {
      return new Summary(
          FORMAT,
          Files.size(file),
          run.command(),
          run.outcome(),
          run.status() != Status.INCOMPLETE,
          time(file, run.started()).toEpochMilli(),
          time(file, run.finished()).toEpochMilli(),
          run.environment().shape(),
          Objects.toString(run.details().get(SERIES), ""),
          run.command().equals(StoredRun.NIGHTLY)
              ? NightSetup.of(run.environment(), run.details())
              : null,
          parts,
          run.casesAndFaults().stream()
              .filter(each -> each.status() == run.outcome() && each.failed())
              .findFirst()
              .map(CaseResult::explanation)
              .orElse(null));
    } catch (IOException e) {
      throw ResultFile.cannotRead(file, e);
    }
  }

  private static Part part(RunResult run, String backend, List<CaseResult> cases) {
    boolean whole = run.status() != Status.INCOMPLETE && !cases.isEmpty();
    // A job's crash or hang cuts all its back ends short; a night goes on to the next one.
    boolean cutShort =
        !run.command().equals(StoredRun.NIGHTLY)
            && (run.status() == Status.HANG || run.status() == Status.ERROR);
    Status outcome =
        cases.stream()
            .map(CaseResult::status)
            .reduce(whole && !cutShort ? Status.PASS : Status.INCOMPLETE, Status::worst);
    List<CaseResult> timed =
        cases.stream()
            .filter(
                each -> each.timeUs() != null && each.status() != Status.WRONG && size(each) > 0)
            .toList();
    List<CaseResult> curve =
        timed.stream()
            .filter(each -> each.curve().equals(timed.getFirst().curve()))
            .sorted(Comparator.comparingLong(Summary::size))
            .toList();
    return new Part(
        backend,
        outcome,
        run.environment().librarySha256(backend),
        curve.isEmpty() ? null : point(curve.getFirst()),
        curve.isEmpty() ? null : point(curve.getLast()));
  }

  private static long size(CaseResult result) {
    return Objects.requireNonNullElse(result.bytes(), 0L);
  }

  private static Point point(CaseResult result) {
    Timing time = Objects.requireNonNull(result.timeUs());
    return new Point(result.title(), time.median(), result.busbwGbs());
  }

  /** A time that the result does not give is taken to be that of its last sign of life. */
  private static Instant time(Path file, @Nullable String stamp) throws IOException {
    if (stamp == null) {
      long beat = file.resolveSibling(DirectoryLock.HEARTBEAT).toFile().lastModified();
      return Instant.ofEpochMilli(Math.max(beat, Files.getLastModifiedTime(file).toMillis()));
    }
    try {
      return Instant.ofEpochMilli(Instant.parse(stamp).toEpochMilli());
    } catch (DateTimeParseException | ArithmeticException _) {
      throw RanksumException.badInput(file + " is damaged: '" + stamp + "' is not a time");
    }
  }

  public Instant started() {
    return Instant.ofEpochMilli(startedMillis);
  }

  /** How one back end fared, or the whole run for null; null if it took no part. */
  public @Nullable Status outcomeOf(@Nullable String backend) {
    if (backend == null) {
      return outcome;
    }
    Part part = part(backend);
    return part == null ? null : part.outcome();
  }

  public @Nullable Part part(@Nullable String backend) {
    return backends.stream()
        .filter(each -> each.backend().equals(backend))
        .findFirst()
        .orElse(null);
  }
}

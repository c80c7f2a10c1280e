package dev.ranksum.report.history;

import dev.ranksum.data.RanksumException;
import dev.ranksum.report.EarlierRuns;
import dev.ranksum.report.OutputFiles;
import dev.ranksum.report.ResultFile;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.nccltests.NcclTests;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The results under some directories. It holds their summaries only, and reads cases on demand. */
public final class Archive {
  private static final int DEEPEST = 6;
  private static final Pattern NIGHT_NAME =
      Pattern.compile("\\d{4}-\\d\\d-\\d\\dT\\d{6}Z-nightly(-\\d+)?");
  private static final Pattern JOB_NAME = Pattern.compile("(doctor|sweep|bench)(-.*)?");

  private static final Comparator<StoredRun> OLDEST_FIRST =
      Comparator.comparingLong((StoredRun run) -> run.summary().startedMillis())
          .thenComparing(StoredRun::file);

  private final List<StoredRun> runs = new ArrayList<>();
  private final Map<Path, String> problems = new LinkedHashMap<>();
  private final Set<Path> seen = new HashSet<>();
  private final Map<Path, RunResult> inMemory = new HashMap<>();

  private Archive() {}

  /** Finds every result at or under the paths. One that cannot be read becomes a problem. */
  public static Archive scan(List<Path> paths) {
    Archive archive = new Archive();
    for (Path path : paths) {
      int visited = archive.seen.size();
      int found = archive.runs.size() + archive.problems.size();
      archive.visit(path, 0, archive.runs);
      if (archive.seen.size() > visited
          && archive.runs.size() + archive.problems.size() == found
          && Files.isDirectory(path)) {
        archive.problems.put(path, path + " holds no " + ResultFile.NAME);
      }
    }
    archive.runs.sort(OLDEST_FIRST);
    return archive;
  }

  /** The nights directly under a results directory, and nothing else that it holds. */
  public static Archive nights(Path root) {
    Archive archive = new Archive();
    for (Path directory : archive.directoriesIn(root)) {
      if (isNamedAsNight(directory) || Files.exists(directory.resolve(Pins.FILE))) {
        archive.visit(directory, 1, archive.runs);
      }
    }
    archive.runs.removeIf(run -> !run.isNight());
    archive.runs.sort(OLDEST_FIRST);
    return archive;
  }

  /** One run that has just been written to a directory. */
  public static Archive of(Path directory, RunResult run) {
    Archive archive = new Archive();
    Path file = directory.resolve(ResultFile.NAME);
    archive.runs.add(new StoredRun(file, Summary.of(file, run), List.of()));
    archive.inMemory.put(file, run);
    return archive;
  }

  public static boolean isNamedAsNight(Path directory) {
    return NIGHT_NAME.matcher(String.valueOf(directory.getFileName())).matches();
  }

  /** The nights and the runs outside any night, oldest first. */
  public List<StoredRun> runs() {
    return List.copyOf(runs);
  }

  /** A message for each file that could not be read so far. */
  public List<String> problems() {
    return List.copyOf(problems.values());
  }

  /** Whether anything unreadable could bear on a verdict: all but what lies in an earlier night. */
  public boolean mayHideFailure() {
    CurrentNights current = currentNights();
    return problems.keySet().stream().anyMatch(path -> !isInAnEarlierNight(path, current));
  }

  private boolean isInAnEarlierNight(Path path, CurrentNights current) {
    Path absolute = path.toAbsolutePath().normalize();
    for (StoredRun run : runs) {
      if (run.isNight() && absolute.startsWith(run.directory())) {
        return !current.contains(run);
      }
    }
    for (Path name : absolute) {
      if (isNamedAsNight(name)) {
        return OutputFiles.timeOf(name).filter(time -> !current.isRecent(time)).isPresent();
      }
    }
    return false;
  }

  public CurrentNights currentNights() {
    return new CurrentNights(runs);
  }

  /** The runs that a verdict rests on, oldest first: the current nights, and every other run. */
  public List<StoredRun> current() {
    CurrentNights nights = currentNights();
    return runs.stream().filter(run -> !run.isNight() || nights.contains(run)).toList();
  }

  /** The nights that share their history with one of this set-up, newest first. */
  public List<StoredRun> historyOf(NightSetup setup) {
    return runs.reversed().stream()
        .filter(
            run -> run.isNight() && !run.isInTheFuture() && run.setup().sharesHistoryWith(setup))
        .toList();
  }

  /** Reads a run's cases; empty, with a problem noted, if that fails. */
  public Optional<RunResult> load(StoredRun run) {
    try {
      RunResult held = inMemory.get(run.file());
      return Optional.of(held != null ? held : ResultFile.read(run.file()));
    } catch (RanksumException e) {
      problems.put(run.file(), e.getMessage());
      return Optional.empty();
    }
  }

  private void visit(Path path, int depth, List<StoredRun> into) {
    boolean directory = Files.isDirectory(path);
    Path file = directory ? path.resolve(ResultFile.NAME) : path;
    if (!firstVisit(path)) {
      return;
    }
    Summary summary = null;
    if (!directory || (Files.exists(file) && firstVisit(file))) {
      try {
        summary = summarise(file);
      } catch (RanksumException e) {
        problems.put(file, e.getMessage());
      }
    } else if (isPartOfNight(path) && !Files.exists(file)) {
      problems.put(path, path + " has no " + ResultFile.NAME);
    }
    // The jobs of a night whose own result is unreadable are left out with it.
    boolean night =
        summary == null ? isNamedAsNight(path) : summary.command().equals(StoredRun.NIGHTLY);
    List<StoredRun> steps = new ArrayList<>();
    if (directory && depth < DEEPEST) {
      directoriesIn(path).forEach(child -> visit(child, depth + 1, night ? steps : into));
    }
    if (summary != null) {
      into.add(new StoredRun(file, summary, steps.stream().sorted(OLDEST_FIRST).toList()));
    }
  }

  private Summary summarise(Path file) {
    Optional<RunResult> theirs =
        file.endsWith(ResultFile.NAME) ? Optional.empty() : NcclTests.read(file);
    if (theirs.isEmpty()) {
      return Summary.of(file);
    }
    RunResult run = NcclTests.apartFromBench(theirs.get());
    inMemory.put(file, run);
    return Summary.of(file, run);
  }

  private static boolean isPartOfNight(Path directory) {
    return isNamedAsNight(directory)
        || (isNamedAsNight(directory.toAbsolutePath().resolveSibling(""))
            && JOB_NAME.matcher(String.valueOf(directory.getFileName())).matches());
  }

  private boolean firstVisit(Path path) {
    try {
      return seen.add(path.toRealPath());
    } catch (IOException e) {
      problems.put(path, ResultFile.cannotRead(path, e).getMessage());
      return false;
    }
  }

  /** Links come last, so that a run is known by its own name rather than by a link to it. */
  private List<Path> directoriesIn(Path directory) {
    try (Stream<Path> entries = Files.list(directory)) {
      return entries
          .filter(
              entry ->
                  Files.isDirectory(entry) && !String.valueOf(entry.getFileName()).startsWith("."))
          .filter(entry -> !entry.endsWith(EarlierRuns.DIRECTORY))
          .sorted(
              Comparator.comparing((Path entry) -> Files.isSymbolicLink(entry))
                  .thenComparing(Comparator.naturalOrder()))
          .toList();
    } catch (IOException e) {
      problems.put(directory, ResultFile.cannotRead(directory, e).getMessage());
    } catch (UncheckedIOException e) {
      problems.put(directory, "cannot read " + directory + ": " + e.getMessage());
    }
    return List.of();
  }
}

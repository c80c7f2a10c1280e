package dev.ranksum.report;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a run's result on disk as it goes. Any thread may call it. The first of {@link #finish} and
 * {@link #suspend} settles the result, and later calls change nothing.
 */
public final class ResultRecorder {
  private static final long REWRITE_NANOS = Duration.ofSeconds(1).toNanos();
  private static final String NO_CASE = "no-case";
  private static final int REST_PER_REWRITE = 50;

  private final @Nullable Path directory;
  private final String command;
  private final Set<Form> forms;
  private final List<CaseResult> cases = new ArrayList<>();
  private final List<Link> links = new ArrayList<>();
  private final List<String> warnings = new ArrayList<>();
  private final Map<String, Object> details = new LinkedHashMap<>();
  private @Nullable String started = now();
  private Environment environment;
  private @Nullable CaseResult running;
  private @Nullable RunResult settled;
  private boolean resumed;
  private long nextRewrite;
  private volatile boolean sawWrong;

  private ResultRecorder(
      @Nullable Path directory, String command, Environment environment, Set<Form> forms) {
    this.directory = directory;
    this.command = command;
    this.environment = environment;
    this.forms = Set.copyOf(forms);
  }

  /** Writes an incomplete result into a directory, in place of any that was there. */
  public static ResultRecorder start(
      Path directory, String command, Environment environment, Set<Form> forms) {
    ResultRecorder recorder = new ResultRecorder(directory, command, environment, forms);
    OutputFiles.createDirectories(directory);
    new Journal(directory).clear();
    recorder.open(directory);
    return recorder;
  }

  /**
   * As {@link #start}, but goes on with the directory's earlier run, if it has one. Its seed and
   * cases are in {@link #snapshot}, for the command to skip by {@link CaseResult#key}; a case that
   * it died in is recorded as a crash. Another seed, shape, back end or library is refused.
   */
  public static ResultRecorder resume(
      Path directory, String command, Environment environment, Set<Form> forms) {
    if (!Files.exists(directory.resolve(ResultFile.NAME))) {
      return start(directory, command, environment, forms);
    }
    RunResult earlier = ResultFile.read(directory);
    requireSame(directory, "command", earlier.command(), command);
    requireSame(directory, earlier.environment(), environment);
    Environment merged = earlier.environment().ranks() == 0 ? environment : earlier.environment();
    ResultRecorder recorder = new ResultRecorder(directory, command, merged, forms);
    recorder.restore(earlier);
    if (earlier.running() != null) {
      recorder.fail(Status.ERROR, Failure.of("crash", "the job died during this case", null));
    }
    recorder.open(directory);
    return recorder;
  }

  private static void requireSame(Path directory, Environment before, Environment now) {
    if (before.ranks() > 0 && now.ranks() > 0) {
      requireSame(
          directory,
          "ranks/nodes",
          before.ranks() + "/" + before.nodes(),
          now.ranks() + "/" + now.nodes());
    }
    if (!before.device().equals(Environment.UNKNOWN) && !now.device().equals(Environment.UNKNOWN)) {
      requireSame(directory, "device", before.device(), now.device());
    }
    if (before.seed() != null && now.seed() != null) {
      requireSame(directory, "seed", before.seed(), now.seed());
    }
    if (!before.backends().isEmpty() && !now.backends().isEmpty()) {
      requireSame(directory, "back ends", before.backends(), now.backends());
    }
    for (String backend : before.backends()) {
      String was = before.librarySha256(backend);
      String is = now.librarySha256(backend);
      if (was != null && is != null) {
        requireSame(directory, backend + " with SHA-256", was, is);
      }
    }
  }

  private static void requireSame(Path directory, String what, Object before, Object now) {
    if (!before.equals(now)) {
      throw RanksumException.badInput(
          "cannot resume the run in %s: it had %s %s, not %s"
              .formatted(directory, what, before, now));
    }
  }

  /** A recorder that writes nothing, for a rank other than 0 or a run inside another. */
  public static ResultRecorder inMemory(String command, Environment environment) {
    return new ResultRecorder(null, command, environment, Set.of());
  }

  /** Takes up the result of a process that has died, so that {@link #fail} can say how. */
  public static ResultRecorder reopen(Path directory, Set<Form> forms) {
    RunResult left = ResultFile.read(directory);
    ResultRecorder recorder =
        new ResultRecorder(directory, left.command(), left.environment(), forms);
    recorder.restore(left);
    return recorder;
  }

  private synchronized void restore(RunResult earlier) {
    started = earlier.started();
    sawWrong = earlier.outcome() == Status.WRONG;
    // Whether a back end ran no case is judged afresh at the end.
    earlier.cases().stream()
        .filter(
            each -> each.failures().stream().noneMatch(failure -> failure.kind().equals(NO_CASE)))
        .forEach(cases::add);
    links.addAll(earlier.links());
    warnings.addAll(earlier.warnings());
    details.putAll(earlier.details());
    running = earlier.running();
    resumed = !cases.isEmpty();
  }

  /** An earlier run's forms go, lest they be taken for this one's. */
  private synchronized void open(Path into) {
    for (Form form : Form.values()) {
      try {
        Files.deleteIfExists(form.in(into));
      } catch (IOException e) {
        throw OutputFiles.cannotWrite(form.in(into), e);
      }
    }
    rewrite();
  }

  /** Adds to the environment, as start-up learns more. */
  public synchronized void environment(Consumer<Environment.Builder> change) {
    Environment.Builder builder = environment.toBuilder();
    change.accept(builder);
    if (resumed && directory != null) {
      try {
        requireSame(directory, environment, builder.build());
      } catch (RanksumException refusal) {
        settled = snapshot(); // The refusal must not be written into the earlier run.
        throw refusal;
      }
    }
    environment = builder.build();
    rewrite();
  }

  /** Replaces the back ends that must each run a case; none, for a command that tests none. */
  public void expectBackends(List<String> names) {
    environment(builder -> builder.backends(names));
  }

  /** Notes on disk which case starts now, so that a crash or hang is recorded against it. */
  public synchronized void begin(CaseResult draft) {
    sawWrong |= draft.status() == Status.WRONG;
    running = draft;
    journal(new Journal.Entry(cases.size(), draft, null));
  }

  /** Records a case that has ended. */
  public synchronized void add(CaseResult result) {
    sawWrong |= result.status() == Status.WRONG;
    journal(new Journal.Entry(cases.size(), null, result));
    cases.add(result);
    running = null;
    if (System.nanoTime() - nextRewrite >= 0) {
      rewrite();
    }
  }

  /**
   * Records a crash, hang or error against the case that has begun, or else against the run. A
   * {@code reproducer} among that case's details replaces the failure's.
   */
  public synchronized void fail(Status status, Failure failure) {
    CaseResult blamed = running == null ? CaseResult.named("the run").build() : running;
    Failure repeatable =
        blamed.details().get("reproducer") instanceof String command
            ? new Failure(failure.kind(), failure.culpritRank(), failure.diagnosis(), command)
            : failure;
    add(blamed.toBuilder().withoutDetail("reproducer").failure(status, repeatable).build());
  }

  public synchronized void links(List<Link> measured) {
    links.addAll(measured);
    rewrite();
  }

  /** Records something that the reader should know, once. It does not change the status. */
  public synchronized void warn(String warning) {
    if (!warnings.contains(warning)) {
      warnings.add(warning);
      rewrite();
    }
  }

  /** Records a fact of the whole run: a number, string, list, map or record. */
  public synchronized void detail(String key, Object value) {
    details.put(key, Json.plain(value));
    rewrite();
  }

  /** Whether any case was wrong. It never waits, so the watchdog may ask. */
  public boolean sawWrong() {
    return sawWrong;
  }

  /** The result so far. */
  public synchronized RunResult snapshot() {
    return settled != null ? settled : result(Status.INCOMPLETE, null);
  }

  /**
   * Ends the run and writes every form. Its status is the worst of its cases and links. Where that
   * is no failure, a case left open, or a back end or run that ran no case, makes it an error.
   */
  public synchronized RunResult finish() {
    if (settled != null) {
      return settled;
    }
    if (running != null) {
      fail(Status.ERROR, Failure.of("unfinished", "the case began and was never judged", null));
    }
    if (Tally.of(cases).worst().worst(Status.SLOW) == Status.SLOW) {
      requireCases();
    }
    return settle(result(Status.PASS, now()));
  }

  /** Writes every form of a run that was told to stop. It stays incomplete, and can be resumed. */
  public synchronized RunResult suspend() {
    running = null; // It was cut off through no fault of its own, and will be run again.
    return settled != null ? settled : settle(result(Status.INCOMPLETE, null));
  }

  private void requireCases() {
    for (String backend : environment.backends()) {
      List<CaseResult> own = cases.stream().filter(each -> backend.equals(each.backend())).toList();
      if (own.stream().allMatch(each -> each.status() == Status.UNSUPPORTED)) {
        String why =
            own.isEmpty() || own.getFirst().note() == null ? "" : ": " + own.getFirst().note();
        Failure idle = Failure.of(NO_CASE, "back end " + backend + " ran no case" + why, null);
        cases.add(CaseResult.of(backend).failure(Status.ERROR, idle).build());
      }
    }
    if (links.isEmpty() && cases.stream().allMatch(each -> each.status() == Status.UNSUPPORTED)) {
      fail(Status.ERROR, Failure.of(NO_CASE, "no case ran", null));
    }
  }

  private RunResult settle(RunResult result) {
    if (directory != null) {
      ResultFile.write(result, directory.resolve(ResultFile.NAME));
      new Journal(directory).clear();
    }
    settled = result;
    if (directory != null) {
      for (Form form : forms) {
        form.write(result, directory);
      }
    }
    return result;
  }

  private RunResult result(Status status, @Nullable String finished) {
    return new RunResult(
        RunResult.FORMAT,
        command,
        status,
        started,
        finished,
        environment,
        warnings,
        new LinkedHashMap<>(details),
        links,
        running,
        cases);
  }

  private void journal(Journal.Entry entry) {
    if (directory != null && settled == null) {
      new Journal(directory).append(entry);
    }
  }

  private void rewrite() {
    if (directory != null && settled == null) {
      long before = System.nanoTime();
      ResultFile.write(snapshot(), directory.resolve(ResultFile.NAME));
      new Journal(directory).clear();
      long after = System.nanoTime();
      nextRewrite = after + Math.max(REWRITE_NANOS, REST_PER_REWRITE * (after - before));
    }
  }

  private static String now() {
    return Instant.now().truncatedTo(ChronoUnit.MILLIS).toString();
  }
}

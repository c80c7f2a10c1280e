package dev.ranksum.report;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Status;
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
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a run's result on disk as it goes. Any thread may call it. The first of {@link #finish} and
 * {@link #suspend} settles the result and unlocks its directory, and later calls change nothing.
 */
public final class ResultRecorder {
  private static final long REWRITE_NANOS = Duration.ofSeconds(1).toNanos();

  private static final int REST_PER_REWRITE = 50;

  private final @Nullable Path directory;
  private final String command;
  private final Set<ReportFormat> forms;
  private final List<CaseResult> cases = new ArrayList<>();
  private final List<Link> links = new ArrayList<>();
  private final List<String> warnings = new ArrayList<>();
  private final Map<String, Object> details = new LinkedHashMap<>();
  private @Nullable String started = now();
  private List<NodeVerdict> nodeVerdicts = List.of();
  private Environment environment;
  private @Nullable CaseResult running;
  private @Nullable RunResult settled;
  private @Nullable DirectoryLock lock;
  private @Nullable Resumption resumption;
  private long nextRewrite;
  private volatile @Nullable CaseResult firstWrong;

  private ResultRecorder(
      @Nullable Path directory, String command, Environment environment, Set<ReportFormat> forms) {
    this.directory = directory;
    this.command = command;
    this.environment = environment;
    this.forms = Set.copyOf(forms);
  }

  /** Locks a directory, moves any earlier run out of the way, and writes an incomplete result. */
  public static ResultRecorder start(
      Path directory, String command, Environment environment, Set<ReportFormat> forms) {
    ResultRecorder recorder = new ResultRecorder(directory, command, environment, forms);
    return recorder.open(directory, () -> recorder.clear(directory));
  }

  /**
   * As {@link #start}, but goes on with the directory's earlier run, if that did not get to its
   * end. Its seed and cases are in {@link #snapshot}, for the command to skip by {@link
   * CaseResult#key}; a case that it died in is recorded as a crash. Another selection, seed, shape,
   * GPU model, back end, library or library setting is refused.
   *
   * @param selection the options that choose the cases
   */
  public static ResultRecorder resume(
      Path directory,
      String command,
      String selection,
      Environment environment,
      Set<ReportFormat> forms) {
    ResultRecorder recorder = new ResultRecorder(directory, command, environment, forms);
    return recorder.open(directory, () -> recorder.takeUp(directory, selection));
  }

  /** A recorder that writes nothing, for a rank other than 0 or a run inside another. */
  public static ResultRecorder inMemory(String command, Environment environment) {
    return new ResultRecorder(null, command, environment, Set.of());
  }

  /** Takes up the result of a process that has died, so that {@link #fail} can say how. */
  public static ResultRecorder reopen(Path directory, Set<ReportFormat> forms) {
    RunResult left = ResultFile.read(directory);
    ResultRecorder recorder =
        new ResultRecorder(directory, left.command(), left.environment(), forms);
    recorder.restore(left);
    return recorder;
  }

  private synchronized ResultRecorder open(Path into, Runnable prepare) {
    lock = DirectoryLock.take(into);
    try {
      prepare.run();
      rewrite();
      return this;
    } catch (RuntimeException e) {
      unlock();
      throw e;
    }
  }

  private synchronized void clear(Path into) {
    EarlierRuns.setAside(into).ifPresent(warnings::add);
  }

  private synchronized void takeUp(Path into, String selection) {
    Resumption found = Resumption.in(into).orElse(null);
    if (found == null) {
      clear(into);
      selection(selection);
      return;
    }
    found.requireSameRequest(command, selection, environment);
    RunResult earlier = found.earlier();
    restore(earlier);
    if (earlier.environment().ranks() > 0) {
      environment = earlier.environment();
      resumption = found;
    } else {
      selection(selection);
    }
    // The earlier forms go, lest they be taken for this run's.
    for (ReportFormat form : ReportFormat.values()) {
      OutputFiles.delete(form.in(into));
    }
    if (running != null) {
      fail(Status.ERROR, Failure.of("crash", "the job died during this case", null));
    }
  }

  private synchronized void restore(RunResult earlier) {
    started = earlier.started();
    // Whether a back end ran no case is judged afresh at the end.
    Stream.concat(earlier.cases().stream(), earlier.unexplainedStatus().stream())
        .filter(each -> each.failures().stream().noneMatch(f -> f.kind().equals(PassRule.NO_CASE)))
        .forEach(cases::add);
    links.addAll(earlier.links());
    nodeVerdicts = earlier.nodeVerdicts();
    warnings.addAll(earlier.warnings());
    details.putAll(earlier.details());
    running = earlier.running();
    earlier.casesAndFaults().forEach(this::noteIfWrong);
  }

  /** Records the options that choose the cases, which a run that resumes this one must repeat. */
  public void selection(String options) {
    detail(Resumption.SELECTION, options);
  }

  /** Adds to the environment, as start-up learns more. */
  public synchronized void environment(Consumer<Environment.Builder> change) {
    Environment.Builder builder = environment.toBuilder();
    change.accept(builder);
    if (resumption != null) {
      try {
        resumption.requireSameJob(builder.build());
      } catch (RanksumException refusal) {
        settled = snapshot(); // The refusal must not be written into the earlier run.
        unlock();
        throw refusal;
      }
    }
    environment = builder.build();
    rewrite();
  }

  /** Notes on disk which case starts now, so that a crash or hang is recorded against it. */
  public synchronized void begin(CaseResult draft) {
    noteIfWrong(draft);
    running = draft;
    journal(new Journal.Entry(started, cases.size(), draft, null));
  }

  /** Forgets the case that began, which has passed again what is already recorded. */
  public synchronized void abandon() {
    running = null;
    if (System.nanoTime() - nextRewrite >= 0) {
      rewrite();
    }
  }

  /** Records a case that has ended. */
  public synchronized void add(CaseResult result) {
    noteIfWrong(result);
    journal(new Journal.Entry(started, cases.size(), null, result));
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

  /** Replaces the verdicts by node. */
  public synchronized void nodeVerdicts(List<NodeVerdict> verdicts) {
    nodeVerdicts = verdicts;
    rewrite();
  }

  /** Records something that the reader should know, once. It does not change the status. */
  public synchronized void warn(String warning) {
    if (!warnings.contains(warning)) {
      warnings.add(warning);
      rewrite();
    }
  }

  /**
   * Says in the verdict itself, and at the top of the page, what a pass does not vouch for.
   *
   * @param caveat a clause such as {@code speed was not judged}
   */
  public synchronized void caveat(String caveat) {
    detail(
        RunResult.CAVEATS,
        Stream.concat(snapshot().statedCaveats().stream(), Stream.of(caveat)).distinct().toList());
  }

  /** Records a fact of the whole run: a number, string, list, map or record. */
  public synchronized void detail(String key, Object value) {
    details.put(key, ResultJson.plain(value));
    rewrite();
  }

  /** Whether any case was wrong. It never waits, so the watchdog may ask. */
  public boolean sawWrong() {
    return firstWrong != null;
  }

  private void noteIfWrong(CaseResult result) {
    if (firstWrong == null && result.status() == Status.WRONG) {
      firstWrong = result;
    }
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
    if (PassRule.worstOf(List.of(), null, cases).worst(Status.SLOW) == Status.SLOW) {
      cases.addAll(PassRule.missingEvidence(environment, links, cases));
    }
    if (resumption != null) {
      resumption.caveat(environment).ifPresent(this::caveat);
    }
    return settle(Status.PASS, now());
  }

  /** Writes every form of a run that was told to stop. It stays incomplete, and can be resumed. */
  public synchronized RunResult suspend() {
    running = null; // It was cut off through no fault of its own, and will be run again.
    return settled != null ? settled : settle(Status.INCOMPLETE, null);
  }

  private RunResult settle(Status claimed, @Nullable String finished) {
    CaseResult wrong = firstWrong;
    if (wrong != null && cases.stream().noneMatch(each -> each.status() == Status.WRONG)) {
      cases.add(wrong); // It was still being looked into, and might not fail if it were run again.
    }
    RunResult result = result(claimed, finished);
    if (directory == null) {
      settled = result;
      return result;
    }
    try {
      ResultFile.write(result, directory.resolve(ResultFile.NAME));
      new Journal(directory).clear();
      settled = result;
      forms.forEach(form -> form.write(result, directory));
      return result;
    } finally {
      unlock();
    }
  }

  private void unlock() {
    if (lock != null) {
      lock.close();
    }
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
        nodeVerdicts,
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

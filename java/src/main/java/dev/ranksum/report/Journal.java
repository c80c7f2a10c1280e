package dev.ranksum.report;

import com.fasterxml.jackson.core.JacksonException;
import dev.ranksum.data.Status;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What has happened since result.json was last rewritten, a line at a time. A process that a
 * library kills thus loses no case, and leaves the name of the one that killed it.
 */
final class Journal {
  static final String FILE = "journal.jsonl";

  /**
   * A case that began or ended when {@code index} cases had been recorded.
   *
   * @param run when its run started, which tells it from any other run's; null from ranksum 0.1.0
   */
  record Entry(
      @Nullable String run, int index, @Nullable CaseResult began, @Nullable CaseResult ended) {}

  private final Path file;

  Journal(Path directory) {
    file = directory.resolve(FILE);
  }

  void append(Entry entry) {
    try {
      Files.write(
          file,
          (ResultJson.MAPPER.writeValueAsString(entry) + "\n").getBytes(StandardCharsets.UTF_8),
          StandardOpenOption.CREATE,
          StandardOpenOption.APPEND);
    } catch (IOException e) {
      throw OutputFiles.cannotWrite(file, e);
    }
  }

  void clear() {
    OutputFiles.delete(file);
  }

  /** The lines so far. Read before the result, they leave no gap after it while the run goes on. */
  List<String> lines() {
    try {
      return new String(Files.readAllBytes(file), StandardCharsets.UTF_8).lines().toList();
    } catch (NoSuchFileException _) {
      return List.of();
    } catch (IOException e) {
      throw ResultFile.cannotRead(file, e);
    }
  }

  /** Brings a run up to date, whatever the order of the lines. A lost line is a failed case. */
  static RunResult replay(List<String> lines, RunResult run) {
    TreeMap<Integer, CaseResult> began = new TreeMap<>();
    TreeMap<Integer, CaseResult> ended = new TreeMap<>();
    int known = run.cases().size();
    boolean damaged = false;
    for (int i = 0; i < lines.size(); i++) {
      Entry entry = parse(lines.get(i));
      if (entry == null) {
        // The last line is cut short if its writer died in it.
        damaged |= i < lines.size() - 1 && run.status() == Status.INCOMPLETE;
      } else if (entry.index() >= known && belongsTo(run, entry)) {
        put(began, entry.index(), entry.began());
        put(ended, entry.index(), entry.ended());
      }
    }
    if (!damaged && began.isEmpty() && ended.isEmpty()) {
      return run;
    }
    put(began, known, began.containsKey(known) ? null : run.running());
    List<CaseResult> cases = new ArrayList<>(run.cases());
    cases.addAll(ended.values());
    began.keySet().removeAll(ended.keySet());
    CaseResult running = began.remove(cases.size());
    if (damaged || !began.isEmpty() || (!ended.isEmpty() && ended.lastKey() >= cases.size())) {
      began.values().stream().filter(each -> each.status() == Status.WRONG).forEach(cases::add);
      Failure lost = Failure.of("damaged", FILE + " is damaged, and may have lost a failure", null);
      cases.add(CaseResult.named("the run").failure(Status.ERROR, lost).build());
    }
    return new RunResult(
        run.format(),
        run.command(),
        run.status().worst(Status.INCOMPLETE),
        run.started(),
        null,
        run.environment(),
        run.warnings(),
        run.details(),
        run.nodeVerdicts(),
        run.links(),
        running,
        cases);
  }

  private static boolean belongsTo(RunResult run, Entry entry) {
    return entry.run() == null
        ? run.status() == Status.INCOMPLETE
        : entry.run().equals(run.started());
  }

  /** Of two cases with one index, the worse stands, or else the later. */
  private static void put(Map<Integer, CaseResult> cases, int index, @Nullable CaseResult next) {
    if (next != null) {
      cases.merge(index, next, (a, b) -> a.status().compareTo(b.status()) > 0 ? a : b);
    }
  }

  private static @Nullable Entry parse(String line) {
    try {
      return ResultJson.MAPPER.readValue(line, Entry.class);
    } catch (JacksonException _) {
      return null;
    }
  }
}

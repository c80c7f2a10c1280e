package dev.ranksum.report;

import com.fasterxml.jackson.core.JacksonException;
import dev.ranksum.data.Status;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What has happened since result.json was last rewritten, a line at a time. A process that a
 * library kills thus loses no case, and leaves the name of the one that killed it.
 */
final class Journal {
  static final String FILE = "journal.jsonl";

  /** A case that began or ended when {@code index} cases had been recorded. */
  record Entry(int index, @Nullable CaseResult began, @Nullable CaseResult ended) {}

  private final Path file;

  Journal(Path directory) {
    file = directory.resolve(FILE);
  }

  void append(Entry entry) {
    try {
      Files.write(
          file,
          (Json.MAPPER.writeValueAsString(entry) + "\n").getBytes(StandardCharsets.UTF_8),
          StandardOpenOption.CREATE,
          StandardOpenOption.APPEND);
    } catch (IOException e) {
      throw OutputFiles.cannotWrite(file, e);
    }
  }

  void clear() {
    try {
      Files.deleteIfExists(file);
    } catch (IOException e) {
      throw OutputFiles.cannotWrite(file, e);
    }
  }

  /** Brings an unfinished run up to date. */
  RunResult replayOnto(RunResult run) throws IOException {
    List<CaseResult> cases = new ArrayList<>(run.cases());
    CaseResult running = run.running();
    try (BufferedReader lines =
        new BufferedReader(
            new InputStreamReader(Files.newInputStream(file), StandardCharsets.UTF_8))) {
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        Entry entry = Json.MAPPER.readValue(line, Entry.class);
        if (entry != null && entry.index() == cases.size()) {
          running = entry.began();
          if (entry.ended() != null) {
            cases.add(entry.ended());
          }
        }
      }
    } catch (NoSuchFileException | JacksonException _) {
      // Nothing has happened since, or the writer died in mid-line.
    }
    return new RunResult(
        run.format(),
        run.command(),
        Status.INCOMPLETE,
        run.started(),
        null,
        run.environment(),
        run.warnings(),
        run.details(),
        run.links(),
        running,
        cases);
  }
}

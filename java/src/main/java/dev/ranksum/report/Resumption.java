package dev.ranksum.report;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Status;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** When the cases of an earlier run may count as a later one's. */
record Resumption(Path directory, RunResult earlier) {
  /** The detail that holds the options which choose a run's cases. */
  static final String SELECTION = "selection";

  /**
   * Empty if the directory has no run, or one that got to its end: that is not run again by half.
   */
  static Optional<Resumption> in(Path directory) {
    if (!Files.exists(directory.resolve(ResultFile.NAME))) {
      return Optional.empty();
    }
    RunResult earlier = ResultFile.read(directory);
    boolean over =
        earlier.status().isRight() || Files.exists(directory.resolve(EarlierRuns.FINISHED_FILE));
    return over || EarlierRuns.isBlank(earlier)
        ? Optional.empty()
        : Optional.of(new Resumption(directory, earlier));
  }

  /** Refuses what differs in the request, before anything is written. */
  void requireSameRequest(String command, String selection, Environment now) {
    requireSame("command", earlier.command(), command);
    Object before = earlier.details().get(SELECTION);
    if (before != null) {
      requireSame("the options", "'" + before + "'", "'" + selection + "'");
    }
    requireSameJob(now);
    if (earlier.environment().ranks() > 0) {
      Map<String, String> was = LibrarySettings.of(earlier.environment());
      Map<String, String> is = LibrarySettings.of(now);
      for (String name : LibrarySettings.differing(was, is, before == null)) {
        requireSame(name, was.getOrDefault(name, "unset"), is.getOrDefault(name, "unset"));
      }
    }
  }

  /** Refuses what differs among the facts that start-up has learnt so far. */
  void requireSameJob(Environment now) {
    Environment before = earlier.environment();
    if (before.ranks() > 0 && now.ranks() > 0) {
      requireSame(
          "ranks/nodes", before.ranks() + "/" + before.nodes(), now.ranks() + "/" + now.nodes());
    }
    if (!before.device().equals(Environment.UNKNOWN) && !now.device().equals(Environment.UNKNOWN)) {
      requireSame("device", before.device(), now.device());
    }
    if (!before.gpus().isEmpty() && !now.gpus().isEmpty()) {
      requireSame("GPUs", before.gpuModels(), now.gpuModels());
    }
    if (!before.backends().isEmpty() && !now.backends().isEmpty()) {
      requireSame("back ends", before.backends(), now.backends());
    }
    requireSame("seed", before.seed(), now.seed());
    for (String backend : before.backends()) {
      requireSame(
          backend + " with SHA-256", before.librarySha256(backend), now.librarySha256(backend));
    }
  }

  /** What a reader should know of a verdict that rests on the earlier cases; empty if on none. */
  Optional<String> caveat(Environment now) {
    long passed = earlier.count(Status.PASS);
    Set<String> hosts = new TreeSet<>(earlier.environment().hosts());
    boolean moved = !hosts.equals(new TreeSet<>(now.hosts()));
    return passed == 0
        ? Optional.empty()
        : Optional.of(
            "resumed after %s of the run begun at %s%s"
                .formatted(
                    Words.count(passed, "passed case"),
                    earlier.started(),
                    moved ? ", on other hosts" : ""));
  }

  private void requireSame(String what, @Nullable Object before, @Nullable Object now) {
    if (before != null && now != null && !before.equals(now)) {
      throw RanksumException.badInput(
          "cannot resume the run in %s: it had %s %s, not %s"
              .formatted(directory, what, before, now));
    }
  }
}

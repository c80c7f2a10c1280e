package dev.ranksum.scenario.nightly;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Status;
import dev.ranksum.report.Environment;
import dev.ranksum.report.ResultFile;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.compare.ComparisonInput;
import dev.ranksum.report.history.Archive;
import dev.ranksum.report.history.NightSetup;
import dev.ranksum.report.history.Pins;
import dev.ranksum.report.history.StoredRun;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Chooses what each step is compared with: the named baseline, a pinned night, or the last good.
 */
final class Baselines {
  /**
   * A run to compare with, and where it is.
   *
   * @param named whether {@code --baseline} gave it
   */
  record Baseline(Path path, RunResult run, boolean named) {}

  private final Path root;
  private final @Nullable Path named;
  private final List<RunResult> namedRuns;

  /** Reads a named baseline at once, so that a bad one is refused before the night starts. */
  Baselines(Path root, @Nullable Path named) {
    this.root = root;
    this.named = named;
    namedRuns = named == null ? List.of() : ComparisonInput.read(named);
    if (named != null) {
      if (namedRuns.stream().noneMatch(run -> List.of("sweep", "bench").contains(run.command()))) {
        throw RanksumException.badInput("--baseline " + named + " holds no run of sweep or bench");
      }
      if (namedRuns.stream().noneMatch(Baselines::isUsable)) {
        throw RanksumException.badInput(
            "--baseline "
                + named
                + " has no usable case: none passed, or their times are zero or not numbers");
      }
      pinNightOf(named);
    }
  }

  private static boolean isUsable(RunResult run) {
    return run.cases().stream()
        .filter(each -> each.backend() != null)
        .filter(each -> each.status().isRight())
        .anyMatch(
            each ->
                run.command().equals("sweep")
                    || (run.command().equals("bench")
                        && each.timeUs() != null
                        && each.timeUs().isUsable()));
  }

  private static void pinNightOf(Path named) {
    for (Path at = named.toAbsolutePath().normalize(); at != null; at = at.getParent()) {
      if (Files.isDirectory(at)
          && (Archive.isNamedAsNight(at) || at.equals(named.toAbsolutePath().normalize()))) {
        Archive.scan(List.of(at)).runs().stream().filter(StoredRun::isNight).forEach(Pins::pin);
      }
    }
  }

  Optional<Baseline> of(
      NightStep step,
      RunResult tonight,
      NightSetup setup,
      boolean onlyBackend,
      Consumer<String> warn) {
    if (named != null) {
      List<RunResult> alike =
          namedRuns.stream().filter(run -> run.command().equals(step.command())).toList();
      Optional<RunResult> chosen =
          alike.stream()
              .filter(run -> run.environment().backends().equals(tonight.environment().backends()))
              .findFirst()
              .or(
                  () ->
                      alike.size() == 1 && onlyBackend
                          ? Optional.of(alike.getFirst())
                          : Optional.empty());
      if (chosen.isPresent()) {
        return Optional.of(new Baseline(named, chosen.get(), true));
      }
      warn.accept("--baseline has no " + step + ", so the last good night stands in for it");
    }
    List<StoredRun> nights =
        Archive.nights(root).historyOf(setup).stream()
            .filter(
                night ->
                    Pins.isPinned(night)
                        || night.summary().outcomeOf(step.backend()) == Status.PASS)
            .sorted(Comparator.comparing(night -> !Pins.isPinned(night)))
            .toList();
    for (Environment shape : shapes(step, tonight.environment())) {
      for (StoredRun night : nights) {
        for (StoredRun earlier : night.steps()) {
          try {
            if (fits(night, earlier, step, shape)) {
              RunResult run = ResultFile.read(earlier.file());
              if (run.outcome() == Status.PASS && isUsable(run)) {
                return Optional.of(new Baseline(earlier.directory(), run, false));
              }
            }
          } catch (RanksumException e) {
            warn.accept("passed over as a baseline: " + e.getMessage());
          }
        }
      }
    }
    return Optional.empty();
  }

  /**
   * Tonight's shape, then the nearest whose times tonight's should not exceed: up to a quarter more
   * nodes, or one more, of as many ranks. One node uses no network, a sweep's cases depend on the
   * shape, and MPI is quicker on a power of two than on fewer ranks.
   */
  private static List<Environment> shapes(NightStep step, Environment tonight) {
    List<Environment> shapes = new ArrayList<>(List.of(tonight));
    int nodes = tonight.nodes();
    if (step.command().equals("bench") && nodes > 1 && tonight.ranks() % nodes == 0) {
      for (int more = nodes + 1; more <= nodes + Math.max(1, nodes / 4); more++) {
        int ranks = tonight.ranks() / nodes * more;
        if (!"mpi".equals(step.backend()) || Integer.bitCount(ranks) > 1) {
          shapes.add(tonight.toBuilder().shape(ranks, more).build());
        }
      }
    }
    return shapes;
  }

  private static boolean fits(
      StoredRun night, StoredRun earlier, NightStep step, Environment shape) {
    String key = step.toCase().build().key();
    return earlier.directory().endsWith(step.directoryName())
        && earlier.summary().outcome() == Status.PASS
        && earlier.summary().shape().equals(shape.shape())
        && ResultFile.read(night.file()).cases().stream()
            .anyMatch(
                each ->
                    each.key().equals(key)
                        && Objects.equals(each.details().get(NightStep.CASES), step.cases()));
  }
}

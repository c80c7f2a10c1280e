package dev.ranksum.scenario.nightly;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Status;
import dev.ranksum.report.DirectoryLock;
import dev.ranksum.report.OutputFiles;
import dev.ranksum.report.history.Archive;
import dev.ranksum.report.history.CurrentNights;
import dev.ranksum.report.history.NightSetup;
import dev.ranksum.report.history.Pins;
import dev.ranksum.report.history.StoredRun;
import dev.ranksum.report.history.Summary;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Removes a series' old nights, and nothing that the nightly run did not make. */
final class Pruner {
  private Pruner() {}

  /**
   * Spares the last {@code keep}, any pinned, renamed, linked or running night, a current one that
   * failed, and each back end's last good one. Returns a warning for each night that could not be
   * removed.
   */
  static List<String> prune(Path root, String series, NightSetup setup, int keep, Path tonight) {
    List<String> warnings = new ArrayList<>();
    Set<String> haveGoodNight = new HashSet<>();
    int age = 0;
    Archive nights = Archive.nights(root);
    CurrentNights current = nights.currentNights();
    for (StoredRun night : nights.historyOf(setup)) {
      if (keep == 0 || !night.summary().series().equals(series)) {
        continue;
      }
      boolean spared = age++ < keep || (night.outcome() != Status.PASS && current.contains(night));
      for (Summary.Part part : night.summary().backends()) {
        spared |= part.outcome() == Status.PASS && haveGoodNight.add(part.backend());
      }
      Path directory = night.directory();
      if (!spared
          && !Pins.isPinned(night)
          && Archive.isNamedAsNight(directory)
          && !Files.isSymbolicLink(directory)
          && !directory.equals(tonight)) {
        try {
          remove(directory);
        } catch (RanksumException | UncheckedIOException e) {
          warnings.add("could not prune " + directory + ": " + e.getMessage());
        }
      }
    }
    return warnings;
  }

  private static void remove(Path directory) {
    Optional<DirectoryLock> free = DirectoryLock.tryTake(directory);
    if (free.isEmpty()) {
      return;
    }
    // Hidden first, so that no report meets half a night. The lock is let go before its file is
    // deleted, since NFS keeps an open file's directory alive.
    Path hidden = directory.resolveSibling(".pruned-" + directory.getFileName());
    try {
      try (DirectoryLock _ = free.get()) {
        Files.move(directory, hidden);
      }
      try (Stream<Path> files = Files.walk(hidden)) {
        for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
          Files.delete(file);
        }
      }
    } catch (IOException e) {
      throw OutputFiles.cannotWrite(hidden, e);
    }
  }
}

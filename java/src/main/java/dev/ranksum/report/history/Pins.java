package dev.ranksum.report.history;

import dev.ranksum.report.OutputFiles;
import java.nio.file.Files;

/** A night is pinned while its directory holds a file of this name: a baseline, never pruned. */
public final class Pins {
  static final String FILE = "pinned";

  private Pins() {}

  public static boolean isPinned(StoredRun night) {
    return Files.exists(night.directory().resolve(FILE));
  }

  public static void pin(StoredRun night) {
    if (!isPinned(night)) {
      OutputFiles.replace(
          night.directory().resolve(FILE),
          out -> out.write("Remove this file to unpin the night.\n"));
    }
  }
}

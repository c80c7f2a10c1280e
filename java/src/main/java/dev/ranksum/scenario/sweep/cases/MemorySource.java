package dev.ranksum.scenario.sweep.cases;

import dev.ranksum.data.Choices;
import java.util.List;
import java.util.Locale;

/** Where a case's buffers come from. */
public enum MemorySource {
  /** Device memory that earlier cases have used too. */
  REUSED,
  /** Device memory allocated for this case and freed after it. */
  FRESH,
  /** The communicator's own buffers. */
  COMMUNICATOR;

  String label() {
    return name().toLowerCase(Locale.ROOT);
  }

  static MemorySource parse(String label) {
    return Choices.pick("memory", label, List.of(values()), MemorySource::label);
  }
}

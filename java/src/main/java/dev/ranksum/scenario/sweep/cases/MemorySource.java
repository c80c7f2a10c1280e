package dev.ranksum.scenario.sweep.cases;

import dev.ranksum.data.Choices;
import dev.ranksum.data.Labelled;
import java.util.List;

/** Where a case's buffers come from. */
public enum MemorySource implements Labelled {
  /** Device memory that earlier cases have used too. */
  REUSED,
  /** Device memory allocated for this case and freed after it. */
  FRESH,
  /** The communicator's own buffers. */
  COMMUNICATOR;

  static MemorySource parse(String label) {
    return Choices.pick("memory", label, List.of(values()), MemorySource::label);
  }
}

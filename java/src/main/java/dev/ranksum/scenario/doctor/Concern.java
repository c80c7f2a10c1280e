package dev.ranksum.scenario.doctor;

import dev.ranksum.data.Status;
import org.jspecify.annotations.Nullable;

/**
 * Something that {@code doctor} found, with its remedy.
 *
 * @param status {@code PASS} for a warning, which leaves the exit code alone
 * @param kind a short fixed word for scripts
 * @param rank the one rank at fault, if there is one
 */
record Concern(Status status, String kind, @Nullable Integer rank, String text) {
  static Concern warning(String text) {
    return new Concern(Status.PASS, "warning", null, text);
  }
}

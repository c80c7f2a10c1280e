package dev.ranksum.oracle;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One thing that was wrong with the first bad call of one or more ranks.
 *
 * @param alternatives other explanations that fit the same values equally well
 * @param ranks where it was seen
 * @param culprits the ranks whose contribution was mishandled; empty if it is not about any
 * @param firstIndex the first bad element, or -1 if it is not about elements
 * @param text all of this as one line for a person
 */
public record Diagnosis(
    Fault fault,
    List<Fault> alternatives,
    List<Integer> ranks,
    List<Integer> culprits,
    long call,
    Workload workload,
    long firstIndex,
    String text) {

  /** The one culprit, or else the one rank that saw it; null if there are several. */
  public @Nullable Integer blamedRank() {
    List<Integer> blamed = culprits.isEmpty() ? ranks : culprits;
    return blamed.size() == 1 ? blamed.getFirst() : null;
  }
}

package dev.ranksum.plan.verify;

import dev.ranksum.plan.Step;
import java.util.IdentityHashMap;
import java.util.Objects;

/** What the proof learnt of the data, which lets an executor work on the caller's own buffers. */
public final class DataFlow {
  /** What one source of a step reads. */
  private static final class Source {
    boolean original;
    boolean written;
    int lowestRank = Integer.MAX_VALUE;
  }

  private final IdentityHashMap<Step.Data, Source[]> sources = new IdentityHashMap<>();
  private final IdentityHashMap<Step.Data, Boolean> completions = new IdentityHashMap<>();
  private boolean mixedCompletion;
  private boolean irregular;
  private boolean writesInput;

  DataFlow() {}

  /** Whether this source reads input that no step has written to yet. */
  public boolean readsOriginal(Step.Data step, int source) {
    return of(step, source).original;
  }

  /** The lowest rank that has contributed to this source: a key to sum by on every rank alike. */
  public int lowestContributor(Step.Data step, int source) {
    return of(step, source).lowestRank;
  }

  /**
   * Whether the result is all written, each source reads either original or written chunks, and a
   * chunk of input or output only ever holds sums for its own place, which in place is one of the
   * result.
   */
  public boolean isRegular() {
    return !irregular;
  }

  public boolean writesInput() {
    return writesInput;
  }

  /** Whether this step adds the last contribution to its sums. */
  public boolean completes(Step.Data step) {
    return completions.getOrDefault(step, false);
  }

  /** Whether each step completes all of its sums or none, so that it knows whether to divide. */
  public boolean canAverage() {
    return !mixedCompletion;
  }

  void noteSum(Step.Data step, boolean complete) {
    Boolean earlier = completions.put(step, complete);
    mixedCompletion |= earlier != null && earlier != complete;
  }

  void noteRead(Step.Data step, int index, boolean original, int lowestRank) {
    Source source = of(step, index);
    source.original |= original;
    source.written |= !original;
    source.lowestRank = Math.min(source.lowestRank, lowestRank);
    irregular |= source.original && source.written;
  }

  void noteIrregularity() {
    irregular = true;
  }

  void noteInputWritten() {
    writesInput = true;
  }

  private Source of(Step.Data step, int index) {
    Source[] all = sources.computeIfAbsent(step, _ -> new Source[step.sources().size()]);
    all[index] = Objects.requireNonNullElseGet(all[index], Source::new);
    return all[index];
  }
}

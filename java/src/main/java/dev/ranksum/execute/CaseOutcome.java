package dev.ranksum.execute;

import dev.ranksum.data.Status;
import dev.ranksum.oracle.Diagnosis;
import dev.ranksum.oracle.RankCounts;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Failure;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * How a case ended. All but {@code algorithm} is the same on every rank.
 *
 * @param calls those that every rank judged
 * @param bytes the sizes of the messages that the back end took, together
 * @param counts by rank; empty if nothing was judged
 * @param note what was refused or not judged and why, or empty
 * @param algorithm the one that ran, or several with '+' between
 */
public record CaseOutcome(
    Status status,
    long calls,
    long bytes,
    long wrongElements,
    List<Diagnosis> findings,
    List<RankCounts> counts,
    String note,
    String algorithm) {
  private static final int MOST_FINDINGS = 8;

  public static CaseOutcome unsupported(String reason) {
    return new CaseOutcome(Status.UNSUPPORTED, 0, 0, 0, List.of(), List.of(), reason, "");
  }

  /** This and a later part of the same case. The earlier findings stand. */
  public CaseOutcome then(CaseOutcome next) {
    return new CaseOutcome(
        status.worst(next.status),
        calls + next.calls,
        bytes + next.bytes,
        wrongElements + next.wrongElements,
        findings.isEmpty() ? next.findings : findings,
        counts,
        note.isEmpty() ? next.note : note,
        algorithm);
  }

  public boolean failed() {
    return status != Status.PASS && status != Status.UNSUPPORTED;
  }

  /** What went wrong, a line each. */
  public List<String> lines() {
    return failures(null).stream().map(Failure::diagnosis).toList();
  }

  /**
   * Words this in a case's result.
   *
   * @param askedByName whether a refusal is an error
   * @param reproducer asked only after a failure
   */
  public CaseResult.Builder recordIn(
      CaseResult.Builder result, boolean askedByName, Supplier<String> reproducer) {
    if (status == Status.UNSUPPORTED) {
      return result.unsupported(note, askedByName);
    }
    if (failed()) {
      failures(reproducer.get()).forEach(failure -> result.failure(status, failure));
    }
    if (!note.isEmpty()) {
      result.note(note);
    }
    return result
        .checked(calls, wrongElements)
        .algorithm(algorithm.isEmpty() ? null : algorithm)
        .status(status);
  }

  private List<Failure> failures(@Nullable String reproducer) {
    if (status == Status.ERROR) {
      return List.of(Failure.of("unjudged", note, reproducer));
    }
    return findings.stream()
        .limit(MOST_FINDINGS)
        .map(
            found ->
                new Failure(found.fault().label(), found.blamedRank(), found.text(), reproducer))
        .toList();
  }
}

package dev.ranksum.execute;

import dev.ranksum.data.Status;
import dev.ranksum.oracle.Diagnosis;
import dev.ranksum.oracle.ErrorSeen;
import dev.ranksum.oracle.Fault;
import dev.ranksum.oracle.RankCounts;
import dev.ranksum.oracle.Warning;
import dev.ranksum.oracle.Workload;
import dev.ranksum.report.Allowances;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Failure;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a case ended. All but {@code algorithm} is the same on every rank.
 *
 * @param calls those that every rank judged
 * @param bytes the sizes of the messages that the back end took, together
 * @param counts by rank; empty if nothing was judged
 * @param note what was refused or not judged and why, or empty
 * @param algorithm the one that ran, or several with '+' between
 * @param digest of all ranks' results; equal for the same seed and calls if the bits were
 * @param warnings what only a strict contract would have failed
 * @param largestError of the calls under a tolerance or quantising
 */
public record CaseOutcome(
    Status status,
    long calls,
    long bytes,
    long wrongElements,
    List<Diagnosis> findings,
    List<RankCounts> counts,
    String note,
    String algorithm,
    long digest,
    List<Warning> warnings,
    @Nullable ErrorSeen largestError) {
  private static final int MOST_FINDINGS = 8;

  public static CaseOutcome unsupported(String reason) {
    return new CaseOutcome(
        Status.UNSUPPORTED, 0, 0, 0, List.of(), List.of(), reason, "", 0, List.of(), null);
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
        algorithm,
        31 * digest + next.digest,
        Stream.concat(warnings.stream(), next.warnings.stream()).toList(),
        Stream.of(largestError, next.largestError)
            .filter(Objects::nonNull)
            .max(ErrorSeen::compareTo)
            .orElse(null));
  }

  public CaseOutcome ledBy(Diagnosis better) {
    return with(status, Stream.concat(Stream.of(better), findings.stream()).toList(), warnings);
  }

  /** This and a second run on the same input, whose bits should have been the same. */
  public CaseOutcome thenRepeated(CaseOutcome again, Workload first, boolean promised) {
    CaseOutcome both = then(again);
    if (both.status != Status.PASS || again.status != Status.PASS || digest == again.digest) {
      return both;
    }
    String text =
        "the same input gave other bits the second time, though both results are within tolerance";
    if (!promised) {
      return both.with(
          Status.PASS,
          List.of(),
          Stream.concat(
                  both.warnings.stream(), Stream.of(new Warning(Fault.NONDETERMINISTIC, text)))
              .toList());
    }
    Diagnosis broken =
        new Diagnosis(
            Fault.NONDETERMINISTIC,
            List.of(),
            List.of(),
            List.of(),
            1,
            first,
            -1,
            text + "; the contract says deterministic");
    return both.with(Status.WRONG, List.of(broken), both.warnings);
  }

  private CaseOutcome with(Status other, List<Diagnosis> found, List<Warning> warned) {
    return new CaseOutcome(
        other,
        calls,
        bytes,
        wrongElements,
        found,
        counts,
        note,
        algorithm,
        digest,
        warned,
        largestError);
  }

  /** With each finding changed, and less what differs between ranks or is listed by rank. */
  public CaseOutcome restated(UnaryOperator<Diagnosis> change) {
    List<Diagnosis> found = findings.stream().map(change).toList();
    return new CaseOutcome(
        status,
        calls,
        bytes,
        wrongElements,
        found,
        List.of(),
        note,
        "",
        digest,
        warnings,
        largestError);
  }

  /** What the contract let pass, a line each. */
  public List<String> allowances() {
    return Stream.concat(
            Stream.ofNullable(largestError).map(ErrorSeen::toString),
            warnings.stream().map(warning -> "warning: " + warning.text()))
        .toList();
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
    if (largestError != null && Double.isFinite(largestError.error())) {
      result.detail(Allowances.LARGEST_ERROR, largestError);
    }
    if (!warnings.isEmpty()) {
      Map<String, String> byKind = new TreeMap<>();
      warnings.forEach(warning -> byKind.putIfAbsent(warning.fault().label(), warning.text()));
      result.detail(Allowances.WARNINGS, byKind);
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

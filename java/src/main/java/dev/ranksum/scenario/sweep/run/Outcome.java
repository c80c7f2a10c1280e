package dev.ranksum.scenario.sweep.run;

import dev.ranksum.data.Status;
import dev.ranksum.oracle.Diagnosis;
import java.util.List;

/**
 * How a case ended. All but {@code algorithm} is the same on every rank.
 *
 * @param calls those that every rank judged
 * @param bytes the sizes of the messages that the back end took, together
 * @param note what was refused or not judged and why, or empty
 * @param algorithm the one that ran, or several with '+' between
 */
public record Outcome(
    Status status,
    long calls,
    long bytes,
    long wrongElements,
    List<Diagnosis> findings,
    String note,
    String algorithm) {

  static Outcome unsupported(String reason) {
    return new Outcome(Status.UNSUPPORTED, 0, 0, 0, List.of(), reason, "");
  }

  /** This and the next life of a case's communicator. */
  Outcome then(Outcome next) {
    return new Outcome(
        status.worst(next.status),
        calls + next.calls,
        bytes + next.bytes,
        wrongElements + next.wrongElements,
        findings.isEmpty() ? next.findings : findings,
        note.isEmpty() ? next.note : note,
        algorithm);
  }
}

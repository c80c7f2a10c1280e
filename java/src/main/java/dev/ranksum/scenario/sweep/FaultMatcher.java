package dev.ranksum.scenario.sweep;

import dev.ranksum.oracle.Diagnosis;
import dev.ranksum.oracle.Fault;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Tells the fault that is being shrunk from the library's other faults, to which the search would
 * otherwise slip.
 */
final class FaultMatcher {
  private final Set<Fault> kinds = EnumSet.noneOf(Fault.class);

  FaultMatcher(Diagnosis original) {
    admit(original);
  }

  /** For what the original case shows when it runs again, as a race has more than one look. */
  void admit(Diagnosis finding) {
    kinds.add(finding.fault());
  }

  /** The first finding of the same kind. A fault that nothing explained may be of any. */
  Optional<Diagnosis> in(List<Diagnosis> findings) {
    return findings.stream()
        .filter(finding -> kinds.contains(finding.fault()))
        .findFirst()
        .or(() -> findings.stream().filter(_ -> kinds.contains(Fault.UNEXPLAINED)).findFirst());
  }
}

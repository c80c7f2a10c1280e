package dev.ranksum.plan.verify;

import dev.ranksum.plan.Site;
import java.util.Arrays;

/** Ends the proof at its first finding. */
final class Refutation extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final transient PlanDefect finding;

  Refutation(PlanDefect finding) {
    super(finding.toString(), null, false, false);
    this.finding = finding;
  }

  /** The explanation is the parts in a row; those that are sites are also kept as such. */
  static Refutation of(PlanDefect.Kind kind, Object... parts) {
    StringBuilder text = new StringBuilder();
    Arrays.stream(parts).forEach(text::append);
    return new Refutation(
        new PlanDefect(
            kind,
            text.toString(),
            Arrays.stream(parts)
                .filter(Site.class::isInstance)
                .map(Site.class::cast)
                .distinct()
                .toList()));
  }

  PlanDefect finding() {
    return finding;
  }
}

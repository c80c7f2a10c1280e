package dev.ranksum.plan.verify;

/** Ends the proof at its first finding. */
final class Refutation extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final transient PlanDefect finding;

  Refutation(PlanDefect finding) {
    super(finding.toString(), null, false, false);
    this.finding = finding;
  }

  PlanDefect finding() {
    return finding;
  }
}

package dev.ranksum.plan.verify;

import dev.ranksum.plan.Site;
import java.util.List;
import java.util.stream.Stream;

/**
 * Why a plan is wrong.
 *
 * @param sites the steps that the explanation names
 */
public record PlanDefect(Kind kind, String explanation, List<Site> sites) {
  /** The rule that is broken. */
  public enum Kind {
    WRONG_RESULT("wrong result"),
    DEADLOCK("deadlock"),
    RACE("race"),
    UNWRITTEN("read before write"),
    OUT_OF_BOUNDS("out of bounds"),
    PACKET_MIX_UP("packets and plain data mixed up"),
    RUN_AHEAD("unsafe in back-to-back launches");

    private final String label;

    Kind(String label) {
      this.label = label;
    }

    /**
     * Fills each {@code %s} of the explanation. The values that are sites are also kept as such.
     */
    @SuppressWarnings("AnnotateFormatMethod") // That annotation is not on the class path.
    Refutation because(String explanation, Object... values) {
      List<Site> sites =
          Stream.of(values)
              .filter(Site.class::isInstance)
              .map(Site.class::cast)
              .distinct()
              .toList();
      return new Refutation(new PlanDefect(this, explanation.formatted(values), sites));
    }
  }

  @Override
  public String toString() {
    return kind.label + ": " + explanation;
  }
}

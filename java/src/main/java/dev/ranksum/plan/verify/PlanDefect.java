package dev.ranksum.plan.verify;

import dev.ranksum.plan.Site;
import java.util.List;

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
  }

  @Override
  public String toString() {
    return kind.label + ": " + explanation;
  }
}

package dev.ranksum.scenario.sweep.cases;

import dev.ranksum.oracle.Placement;
import dev.ranksum.oracle.Workload;

/** What one call reduces, and where. */
public record CallShape(Workload workload, Placement place) {
  public long bytes() {
    return workload.bytes();
  }
}

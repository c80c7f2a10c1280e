package dev.ranksum.scenario.bench;

import dev.ranksum.oracle.Workload;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** All that was measured for one type, operation and size. */
record SizeRow(Workload workload, Map<SizeRow.Key, Cell> cells) {
  /** Names a cell. */
  sealed interface Key {
    boolean graph();
  }

  record Timed(Series series, boolean inPlace) implements Key {
    @Override
    public boolean graph() {
      return series.graph();
    }
  }

  record OfFloor(Floor floor, boolean graph) implements Key {}

  @Nullable Cell cell(Series series, boolean inPlace) {
    return cells.get(new Timed(series, inPlace));
  }

  @Nullable Cell floor(Floor floor, boolean graph) {
    return cells.get(new OfFloor(floor, graph));
  }
}

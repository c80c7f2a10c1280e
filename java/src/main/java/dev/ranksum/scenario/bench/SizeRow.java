package dev.ranksum.scenario.bench;

import dev.ranksum.scenario.timing.TimedCall;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** All that was measured for one call, and when that ended. */
record SizeRow(TimedCall each, Map<SizeRow.Key, TimedCase> cells, Instant ended) {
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

  /** A series out of place, with a dependent kernel between its calls. */
  record Dependent(Series series) implements Key {
    @Override
    public boolean graph() {
      return true;
    }
  }

  record OfFloor(Floor floor, boolean graph) implements Key {}

  @Nullable TimedCase cell(Series series, boolean inPlace) {
    return cells.get(new Timed(series, inPlace));
  }

  @Nullable TimedCase dependent(Series series) {
    return cells.get(new Dependent(series));
  }

  @Nullable TimedCase floor(Floor floor, boolean graph) {
    return cells.get(new OfFloor(floor, graph));
  }
}

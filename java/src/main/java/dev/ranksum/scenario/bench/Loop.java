package dev.ranksum.scenario.bench;

import dev.ranksum.data.RanksumException;
import dev.ranksum.scenario.timing.TablePass;
import java.util.List;
import java.util.OptionalLong;

/**
 * The timed loop at each size, mostly in nccl-tests' terms.
 *
 * @param aggregated calls in each iteration; more than one make a group
 * @param graphLaunches each way to time: 0 for plain launches, or the replays of a graph
 * @param placements for each placement to time, whether it is in place
 * @param samples how often the loop is timed with device events; with 0, the table's time stands in
 * @param cycles how often all sizes are timed; 0 for ever
 * @param dependentUpTo the largest size that is also timed with a dependent kernel, if any is
 */
public record Loop(
    int iterations,
    int aggregated,
    int warmUps,
    List<Integer> graphLaunches,
    List<Boolean> placements,
    int samples,
    Average average,
    TablePass table,
    int cycles,
    OptionalLong dependentUpTo) {
  private static final int MOST_CALLS = 100_000_000;
  private static final int MOST_GRAPH_CALLS = 100_000;

  public Loop {
    long calls = (long) iterations * aggregated;
    boolean graph = graphLaunches.stream().anyMatch(launches -> launches > 0);
    int most = graph || table.perIteration() ? MOST_GRAPH_CALLS : MOST_CALLS;
    if (calls > most) {
      throw RanksumException.badInput(
          "-n times -m is %d calls, and a %s holds at most %d"
              .formatted(
                  calls, graph ? "graph" : table.perIteration() ? "loop with -I" : "loop", most));
    }
    if (dependentUpTo.isPresent()
        && (!graph || aggregated > 1 || samples == 0 || !placements.contains(false))) {
      throw RanksumException.badInput(
          "--dependent takes samples of single calls out of place in a graph: give -G 1, and none of -m, --samples 0 and --placement in");
    }
  }

  int calls() {
    return iterations * aggregated;
  }

  /** As {@link dev.ranksum.scenario.timing.Submission#group}. */
  int group() {
    return aggregated > 1 ? aggregated : 0;
  }
}

package dev.ranksum.job;

import static java.util.stream.Collectors.groupingBy;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;

/**
 * Who reports to whom. Every process reports to the leaders of its machine, and they to the job's
 * monitors. There are two of each, so that the loss of any one process hides no other.
 */
final class MonitorTree {
  private static final int LONGEST_REPORT_MILLIS = 2000;

  private final List<Integer> machineOf;
  private final Map<Integer, List<Integer>> byMachine;
  private final List<Integer> leaders;

  /** Takes, for each process, a number that only the processes of its machine share. */
  MonitorTree(List<Integer> machineOf) {
    this.machineOf = machineOf;
    byMachine = everyone().boxed().collect(groupingBy(machineOf::get));
    leaders = everyone().filter(process -> leadersOf(process).contains(process)).boxed().toList();
  }

  int processes() {
    return machineOf.size();
  }

  /** The processes on the machine of {@code process}, itself included. */
  List<Integer> neighboursOf(int process) {
    return Objects.requireNonNull(byMachine.get(machineOf.get(process)));
  }

  List<Integer> leadersOf(int process) {
    List<Integer> neighbours = neighboursOf(process);
    return neighbours.subList(0, Math.min(2, neighbours.size()));
  }

  List<Integer> leaders() {
    return leaders;
  }

  /** Rank 0's process, then its deputy: on another machine, if there is one. */
  List<Integer> monitors() {
    int deputy =
        everyone()
            .filter(process -> !machineOf.get(process).equals(machineOf.getFirst()))
            .findFirst()
            .orElse(Math.min(1, processes() - 1));
    return IntStream.of(0, deputy).distinct().boxed().toList();
  }

  /** The time between routine reports, which grows with the job to keep rank 0's work small. */
  int reportMillis(Duration timeout) {
    long most = timeout.isZero() ? LONGEST_REPORT_MILLIS : timeout.toMillis() / 8;
    long wanted = Math.min(leaders.size() / 2, LONGEST_REPORT_MILLIS);
    return (int) Math.max(ProcessMonitor.BEAT_MILLIS, Math.min(wanted, most));
  }

  private IntStream everyone() {
    return IntStream.range(0, processes());
  }
}

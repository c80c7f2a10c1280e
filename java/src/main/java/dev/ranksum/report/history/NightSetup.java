package dev.ranksum.report.history;

import dev.ranksum.report.Environment;
import dev.ranksum.report.LibrarySettings;
import dev.ranksum.report.Words;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where a night ran, and under which settings. A null is unknown, and matches anything: ranksum
 * 0.1.0 recorded less, and a night whose jobs never started learnt less.
 *
 * @param partition the scheduler's partition or queue; empty outside one
 * @param launchedOn the host of the night's own process
 * @param settings the library settings of that process
 * @param jobSettings those that its jobs saw, which mpirun's options and a wrapper can add to
 * @param timing the options that decide what bench times
 */
public record NightSetup(
    @Nullable String partition,
    @Nullable String gpus,
    List<String> hosts,
    @Nullable String launchedOn,
    Map<String, String> settings,
    @Nullable Object jobSettings,
    @Nullable Object timing) {
  /** The keys, among the details of a night's result, of what its environment does not hold. */
  public static final String LAUNCHED_ON = "launched_on";

  public static final String JOB_SETTINGS = "job_settings";
  public static final String TIMING = "timing";

  private static final int MOST_HOSTS_NAMED = 4;

  public static NightSetup of(Environment environment, Map<String, Object> details) {
    Map<String, String> variables = environment.variables();
    String launchedOn = details.get(LAUNCHED_ON) instanceof String host ? host : null;
    String partition =
        variables.getOrDefault(
            "RANKSUM_PARTITION",
            Stream.of("SLURM_CLUSTER_NAME", "SLURM_JOB_PARTITION", "PBS_QUEUE", "LSB_QUEUE")
                .filter(variables::containsKey)
                .map(variables::get)
                .collect(Collectors.joining("/")));
    return new NightSetup(
        partition.isEmpty() && variables.containsKey("SLURM_JOB_ID") ? null : partition,
        environment.ranks() == 0 ? null : environment.gpuModels(),
        environment.hosts().stream().distinct().sorted().toList(),
        launchedOn,
        LibrarySettings.of(environment),
        details.get(JOB_SETTINGS),
        details.get(TIMING));
  }

  /** Whether the two test the same thing, and so share baselines, a trend and their pruning. */
  public boolean sharesHistoryWith(NightSetup other) {
    boolean old = launchedOn == null || other.launchedOn == null;
    return matches(partition, other.partition)
        && (!("".equals(partition) || "".equals(other.partition)) || sharesAHostWith(other))
        && matches(gpus, other.gpus)
        && LibrarySettings.differing(settings, other.settings, old).isEmpty()
        && matches(jobSettings, other.jobSettings);
  }

  /** Whether it tests again all that the other did, so that its outcome can stand for both. */
  boolean covers(NightSetup other) {
    return sharesHistoryWith(other)
        && matches(timing, other.timing)
        && (other.hosts.isEmpty()
            ? matches(launchedOn, other.launchedOn)
            : Set.copyOf(hosts).containsAll(other.hosts));
  }

  private boolean sharesAHostWith(NightSetup other) {
    return (hosts.isEmpty() || other.hosts.isEmpty())
        ? matches(launchedOn, other.launchedOn)
        : !Collections.disjoint(Set.copyOf(hosts), other.hosts);
  }

  private static boolean matches(@Nullable Object one, @Nullable Object other) {
    return one == null || other == null || one.equals(other);
  }

  /** For people: {@code partition gpu, node-1, node-2, NVIDIA H100, NCCL_ALGO=Ring}. */
  public String describe() {
    List<String> parts = new ArrayList<>();
    parts.add(partition == null || partition.isEmpty() ? "" : "partition " + partition);
    hosts.stream().limit(MOST_HOSTS_NAMED).forEach(parts::add);
    parts.add(hosts.size() > MOST_HOSTS_NAMED ? Words.count(hosts.size(), "host") + " in all" : "");
    parts.add(Objects.toString(gpus, ""));
    settings.forEach((name, value) -> parts.add(name + "=" + value));
    parts.removeIf(String::isEmpty);
    return String.join(", ", parts);
  }
}

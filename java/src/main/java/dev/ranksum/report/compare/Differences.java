package dev.ranksum.report.compare;

import dev.ranksum.data.Status;
import dev.ranksum.report.Environment;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.history.StoredRun;
import dev.ranksum.report.nccltests.NcclTests;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Says where the hardware or set-up of two sides differs. */
final class Differences {
  /** All that nccl-tests records in the same terms. */
  private static final List<String> COMMON = List.of("device", "ranks", "nodes", "hosts", "GPUs");

  /** These change with every job, and mean nothing for speed. */
  private static final Set<String> IGNORED =
      Set.of("SLURM_JOB_ID", "OMPI_MCA_btl_vader_backing_directory");

  private Differences() {}

  /** Takes, for each back end of the base, the new one that stands for it. */
  static List<String> between(
      List<RunResult> base, List<RunResult> next, Map<String, String> pairs) {
    List<String> warnings = new ArrayList<>();
    for (RunResult after : next) {
      List<RunResult> alike =
          base.stream().filter(run -> run.command().equals(after.command())).toList();
      alike.stream()
          .filter(
              run ->
                  alike.size() == 1
                      || run.environment().backends().stream()
                          .map(pairs::get)
                          .toList()
                          .equals(after.environment().backends()))
          .filter(run -> !run.command().equals(StoredRun.NIGHTLY))
          .findFirst()
          .ifPresent(before -> compare(before, after, pairs, warnings));
    }
    for (RunResult run : base) {
      if (run.outcome().worst(Status.SLOW) != Status.SLOW) {
        warnings.add(
            "the base's %s is %s; only the cases that it passed are compared"
                .formatted(run.command(), run.outcome().label()));
      }
    }
    next.stream()
        .filter(run -> run.status() == Status.INCOMPLETE)
        .forEach(run -> warnings.add("the new " + run.command() + " did not finish"));
    return warnings;
  }

  private static void compare(
      RunResult base, RunResult next, Map<String, String> pairs, List<String> warnings) {
    Map<String, String> before = base.environment().setUp(name -> pairs.getOrDefault(name, name));
    Map<String, String> after = next.environment().setUp(name -> name);
    boolean mixed = NcclTests.made(base) != NcclTests.made(next);
    Set<String> names = new LinkedHashSet<>(mixed ? COMMON : before.keySet());
    if (mixed) {
      warnings.add(
          "one side is from nccl-tests, which records little of its set-up. The times are those of the two tables, so both runs need the same -n and -a");
    } else {
      names.addAll(after.keySet());
    }
    for (String name : names) {
      String was = before.getOrDefault(name, "");
      String now = after.getOrDefault(name, "");
      if (!was.equals(now) && !IGNORED.contains(name)) {
        warnings.add(
            "%s differs: %s, was %s"
                .formatted(name, now.isEmpty() ? "not set" : now, was.isEmpty() ? "not set" : was));
      }
    }
    if (!mixed
        && !uuids(base).equals(uuids(next))
        && Objects.equals(before.get("hosts"), after.get("hosts"))) {
      warnings.add("the GPUs are other ones than in the base");
    }
    if (!mixed && !Objects.equals(base.environment().topology(), next.environment().topology())) {
      warnings.add("the topology differs from the base's");
    }
  }

  private static List<String> uuids(RunResult run) {
    return run.environment().gpus().stream()
        .map(Environment.Gpu::uuid)
        .distinct()
        .sorted()
        .toList();
  }
}

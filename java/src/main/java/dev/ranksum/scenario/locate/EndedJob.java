package dev.ranksum.scenario.locate;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Sizes;
import dev.ranksum.data.Status;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Environment;
import dev.ranksum.report.Failure;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.Timing;
import dev.ranksum.scenario.jobs.ChildJob;
import dev.ranksum.scenario.locate.search.JobOutcome;
import dev.ranksum.scenario.locate.search.JobOutcome.RankOnNode;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads what the search needs from a job's exit and its result, if it left one. */
record EndedJob(
    Fleet fleet, int round, List<Integer> nodes, ChildJob child, @Nullable RunResult result) {
  /** A diagnosis of wrong data starts with the rank that holds it, if only one does. */
  private static final Pattern ONE_RANK = Pattern.compile("rank (\\d{1,9}) \\(");

  private static final int LONGEST_CAUSE = 400;

  boolean refused() {
    return child.exitCode() == RanksumException.Kind.BAD_INPUT.exitCode();
  }

  JobOutcome outcome() {
    List<CaseResult> cases = result == null ? List.of() : result.cases();
    long checked = cases.stream().mapToLong(CaseResult::checkedCalls).sum();
    Status status = status(checked);
    List<CaseResult> worst =
        cases.stream().filter(each -> each.failed() && each.status() == status).toList();
    Map<String, Double> micros = new TreeMap<>();
    for (CaseResult each : cases) {
      Timing time = each.timeUs();
      if (each.backend() != null && time != null && time.min() > 0) {
        // A bad node slows every type, and noise seldom does.
        String name =
            each.backend().replaceFirst(":.*/", ":")
                + " "
                + Objects.requireNonNullElse(each.collective(), "all_reduce");
        micros.merge(
            name + " of " + Sizes.format(Objects.requireNonNullElse(each.bytes(), 0L)),
            time.min(),
            Math::min);
      }
    }
    String cause =
        status == Status.PASS
            ? ""
            : worst.isEmpty()
                ? howItEnded()
                : worst.getFirst().explanation().lines().findFirst().orElse("");
    return new JobOutcome(
        round,
        nodes,
        status,
        models(),
        micros,
        checked,
        culprit(worst).orElse(null),
        cause.length() > LONGEST_CAUSE ? cause.substring(0, LONGEST_CAUSE) + "..." : cause);
  }

  /** A pass needs the job's exit code, its result and checked calls, all three. */
  private Status status(long checked) {
    Status recorded = result == null ? Status.INCOMPLETE : result.outcome();
    if (recorded.compareTo(Status.INCOMPLETE) > 0) {
      return recorded;
    }
    if (child.silent() || child.exitCode() == Status.HANG.exitCode()) {
      return Status.HANG;
    }
    return recorded == Status.PASS && child.exitCode() == 0 && checked > 0
        ? Status.PASS
        : Status.ERROR;
  }

  private String howItEnded() {
    if (child.exitCode() == 0 && !child.silent()) {
      return result == null
          ? "the job left no result here: --out must be on a file system that all nodes share"
          : "the job checked no call";
    }
    return (child.silent()
            ? "the job fell silent, and was ended"
            : "the job ended with exit code " + child.exitCode())
        + (child.lastWords().isEmpty()
            ? ""
            : ": " + child.lastWords().replaceAll("-{9,}", "").replaceAll("\\s+", " ").strip());
  }

  private List<String> models() {
    if (result == null || result.environment().device().equals(Environment.UNKNOWN)) {
      return List.of();
    }
    Environment job = result.environment();
    if (job.gpus().isEmpty()) {
      return nodes.stream().map(_ -> job.device()).toList();
    }
    Map<Integer, String> byNode = new TreeMap<>();
    job.gpus().stream()
        .filter(gpu -> gpu.rank() % ranksPerNode(job) == 0)
        .forEach(gpu -> byNode.put(nodeOf(job, gpu.rank()), gpu.name()));
    return nodes.stream().map(node -> byNode.getOrDefault(node, "")).toList();
  }

  private Optional<RankOnNode> culprit(List<CaseResult> failed) {
    List<Integer> ranks =
        failed.stream()
            .flatMap(each -> each.failures().stream())
            .map(EndedJob::rankOf)
            .distinct()
            .toList();
    if (result == null || ranks.size() != 1) {
      return Optional.empty();
    }
    Environment job = result.environment();
    int rank = ranks.getFirst();
    if (rank < 0 || rank >= job.ranks()) {
      return Optional.empty();
    }
    int node = nodeOf(job, rank);
    String gpu =
        job.gpus().stream()
            .filter(each -> each.rank() == rank)
            .map(each -> "GPU " + each.ordinal() + " (" + each.uuid() + ")")
            .findFirst()
            .orElse("");
    return Optional.of(new RankOnNode(node, rank % ranksPerNode(job), gpu));
  }

  private static int rankOf(Failure failure) {
    Matcher holder = ONE_RANK.matcher(failure.diagnosis());
    Integer culprit = failure.culpritRank();
    return culprit != null ? culprit : holder.lookingAt() ? Integer.parseInt(holder.group(1)) : -1;
  }

  /** By the host's name, since Slurm places ranks in its own order; failing that, by place. */
  private int nodeOf(Environment job, int rank) {
    int byPlace = nodes.get(Math.min(rank / ranksPerNode(job), nodes.size() - 1));
    if (fleet.isOneMachine() || rank >= job.hosts().size()) {
      return byPlace;
    }
    String host = shortName(job.hosts().get(rank));
    return nodes.stream()
        .filter(node -> shortName(fleet.name(node)).equalsIgnoreCase(host))
        .findFirst()
        .orElse(byPlace);
  }

  private int ranksPerNode(Environment job) {
    return Math.max(1, job.ranks() / nodes.size());
  }

  private static String shortName(String host) {
    int dot = host.indexOf('.');
    return dot < 0 ? host : host.substring(0, dot);
  }
}

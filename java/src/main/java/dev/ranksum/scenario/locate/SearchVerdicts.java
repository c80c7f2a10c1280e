package dev.ranksum.scenario.locate;

import dev.ranksum.data.Status;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Failure;
import dev.ranksum.report.NodeVerdict;
import dev.ranksum.report.NodeVerdict.Health;
import dev.ranksum.report.Words;
import dev.ranksum.scenario.locate.search.FleetFault;
import dev.ranksum.scenario.locate.search.FleetFault.Reach;
import dev.ranksum.scenario.locate.search.FleetSearch;
import dev.ranksum.scenario.locate.search.JobOutcome;
import dev.ranksum.scenario.locate.search.JobOutcome.RankOnNode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Puts what a search has found into words: a verdict for each node, and a case for each fault. */
final class SearchVerdicts {
  private static final int PARTNERS_SHOWN = 5;
  private static final int JOBS_SHOWN = 32;

  private final Fleet fleet;
  private final SearchJobs starter;
  private final List<JobOutcome> jobs;
  private final List<FleetFault> faults;
  private final Set<Integer> passed;
  private final Set<Integer> timed;
  private final Set<Integer> unpaired;
  private final Map<Integer, List<JobOutcome>> byNode = new HashMap<>();

  SearchVerdicts(SearchJobs starter, List<JobOutcome> jobs, FleetSearch search) {
    this.starter = starter;
    this.jobs = jobs;
    fleet = starter.options().fleet();
    faults = search.faults();
    passed = search.passed();
    timed = search.timed();
    unpaired = search.unpaired();
    for (JobOutcome job : jobs) {
      job.nodes().forEach(node -> byNode.computeIfAbsent(node, _ -> new ArrayList<>()).add(job));
    }
  }

  List<NodeVerdict> nodes() {
    Map<Integer, FleetFault> narrowest = new HashMap<>();
    faults.stream()
        .sorted(Comparator.comparing(FleetFault::reach))
        .forEach(fault -> fault.nodes().forEach(node -> narrowest.putIfAbsent(node, fault)));
    List<NodeVerdict> verdicts = new ArrayList<>();
    for (int node = 0; node < fleet.nodes().size(); node++) {
      FleetFault fault = narrowest.get(node);
      boolean own =
          fault != null && (fault.reach() == Reach.NODE || fault.reach() == Reach.SUSPECT);
      verdicts.add(
          fault != null && own ? blamed(node, fault) : unblamed(node, Optional.ofNullable(fault)));
    }
    for (String name : fleet.unused()) {
      verdicts.add(new NodeVerdict(name, Health.UNTESTED, "-np leaves it no rank"));
    }
    return verdicts;
  }

  private NodeVerdict blamed(int node, FleetFault fault) {
    Optional<RankOnNode> rank = rank(fault);
    return new NodeVerdict(
        fleet.name(node),
        fault.reach() == Reach.SUSPECT ? Health.SUSPECT : Health.valueOf(fault.status().name()),
        evidence(fault),
        rank.map(RankOnNode::localRank).orElse(null),
        rank.map(RankOnNode::gpu).filter(gpu -> !gpu.isEmpty()).orElse(null),
        starter.reproducer(fault.evidence().getFirst()));
  }

  private NodeVerdict unblamed(int node, Optional<FleetFault> wider) {
    long good = jobsOf(node).stream().filter(job -> !job.failed()).count();
    String reason =
        passed.contains(node)
            ? "passed "
                + Words.count(good, "job")
                + (timed.contains(node) ? "" : "; its speed was not judged")
            : whyUntested(node);
    return new NodeVerdict(
        fleet.name(node),
        passed.contains(node) ? Health.PASS : Health.UNTESTED,
        reason + wider.map(fault -> "; see the fault of " + subject(fault)).orElse(""));
  }

  private String whyUntested(int node) {
    if (unpaired.contains(node)) {
      return "it passed alone, but no other node has %s to run beside it"
          .formatted(Words.count(fleet.nodes().get(node).ranks(), "rank"));
    }
    return jobsOf(node).isEmpty()
        ? "no job ran on it"
        : "none of its jobs tells whether it is sound";
  }

  private List<JobOutcome> jobsOf(int node) {
    return byNode.getOrDefault(node, List.of());
  }

  /** The rank that the node's jobs point to, if two or more do and none points to another. */
  private static Optional<RankOnNode> rank(FleetFault fault) {
    List<RankOnNode> pointed =
        fault.evidence().stream().map(JobOutcome::culprit).filter(Objects::nonNull).toList();
    return pointed.size() > 1
            && pointed.stream()
                    .map(each -> List.of(each.node(), each.localRank()))
                    .distinct()
                    .count()
                == 1
        ? Optional.of(pointed.getFirst()).filter(rank -> fault.nodes().contains(rank.node()))
        : Optional.empty();
  }

  private String subject(FleetFault fault) {
    return switch (fault.reach()) {
      case NODE, SUSPECT -> fleet.describe(fault.nodes());
      case PAIR -> "the pair " + fleet.describe(fault.nodes());
      case SWITCH -> "switch " + fault.name();
      case LIBRARY -> "the library";
      case SCALE -> "jobs of " + fault.nodes().size() + " nodes";
    };
  }

  private String evidence(FleetFault fault) {
    String how =
        switch (fault.status()) {
          case WRONG -> "wrong results";
          case HANG -> "a hang or crash";
          case SLOW -> "slow";
          default -> "an error";
        };
    boolean mixed = fault.evidence().stream().map(JobOutcome::status).distinct().count() > 1;
    String tally =
        "%s in %s of %s"
            .formatted(
                mixed ? how + " or a lesser failure" : how,
                fault.evidence().size(),
                Words.count(fault.tried(), "job"));
    String why =
        switch (fault.reach()) {
          case NODE -> company(fault) + rank(fault).map(SearchVerdicts::place).orElse("");
          case SUSPECT -> company(fault) + "; not confirmed";
          case PAIR ->
              fleet.nodes().size() == 2
                  ? " of both, though each passes alone: look at the path between them, both adapters and the library"
                  : " of both, though each passes with other nodes: look at the path between them";
          case SWITCH -> " between its " + fleet.describe(fault.nodes()) + " and others";
          case LIBRARY ->
              fault.nodes().size() == 1
                  ? ", with no other node to compare with: it may be "
                      + fleet.describe(fault.nodes())
                  : " on "
                      + fleet.describe(fault.nodes())
                      + " alike: look at the library, its settings and what the nodes share";
          case SCALE ->
              " on "
                  + fleet.describe(fault.nodes())
                  + ", and in no smaller job of them that was run";
        };
    return tally + why + ". Round " + fault.evidence().getFirst().round() + ": " + fault.cause();
  }

  private String company(FleetFault fault) {
    int node = fault.nodes().getFirst();
    List<String> partners =
        fault.evidence().stream()
            .filter(job -> job.nodes().size() > 1)
            .map(job -> fleet.describe(job.nodes().stream().filter(each -> each != node).toList()))
            .distinct()
            .toList();
    List<JobOutcome> alone = jobsOf(node).stream().filter(job -> job.nodes().size() == 1).toList();
    boolean badAlone =
        alone.stream().anyMatch(JobOutcome::failed)
            || fault.evidence().stream().anyMatch(alone::contains);
    String beside =
        partners.stream().limit(PARTNERS_SHOWN).collect(Collectors.joining(", "))
            + (partners.size() > PARTNERS_SHOWN ? " and others" : "");
    if (partners.isEmpty()) {
      return ", alone";
    }
    return ", beside "
        + beside
        + (badAlone
            ? ", and alone too"
            : alone.isEmpty() || fault.status() == Status.SLOW ? "" : ", but not alone");
  }

  private static String place(RankOnNode rank) {
    return "; the failures point to its rank "
        + rank.localRank()
        + (rank.gpu().isEmpty() ? "" : ", " + rank.gpu());
  }

  /** A failed case for each fault, worst first. No failed job is left without one as bad. */
  List<CaseResult> failures() {
    List<CaseResult> cases = new ArrayList<>();
    for (FleetFault fault : faults) {
      String name = subject(fault) + (fault.reach() == Reach.SUSPECT ? " (suspect)" : "");
      cases.add(
          failure(name, fault.reach().label(), fault.status(), evidence(fault), fault.evidence())
              .detail("nodes", fault.nodes().stream().map(fleet::name).toList())
              .build());
    }
    Status worst = faults.stream().map(FleetFault::status).reduce(Status.PASS, Status::worst);
    jobs.stream()
        .max(Comparator.comparing(JobOutcome::status))
        .filter(job -> job.status().compareTo(worst) > 0)
        .ifPresent(
            job -> {
              String name = "a job of " + fleet.describe(job.nodes());
              cases.add(failure(name, "job", job.status(), job.cause(), List.of(job)).build());
            });
    cases.sort(Comparator.comparing(CaseResult::status).reversed());
    return cases;
  }

  private CaseResult.Builder failure(
      String name, String kind, Status status, String text, List<JobOutcome> evidence) {
    return CaseResult.named(name)
        .failure(
            status, Failure.of(kind, name + ": " + text, starter.reproducer(evidence.getFirst())))
        .detail(
            "jobs",
            evidence.stream()
                .limit(JOBS_SHOWN)
                .map(job -> starter.directory(job).toString())
                .toList());
  }

  /** What a verdict of these nodes does not vouch for. */
  List<String> caveats() {
    List<String> caveats = new ArrayList<>();
    long untimed = passed.stream().filter(node -> !timed.contains(node)).count();
    if (untimed > 0) {
      caveats.add("the speed of " + Words.count(untimed, "node") + " was not judged");
    }
    if (passed.size() > 1
        && passed.size() == fleet.nodes().size()
        && passed.size() < 6
        && untimed == 0) {
      caveats.add(
          passed.size() < 4
              ? "speed between nodes was not judged, which takes 4 nodes"
              : "among fewer than 6 nodes, two slow ones can hide each other");
    }
    if (!unpaired.isEmpty()) {
      caveats.add(
          Words.count(unpaired.size(), "node") + " ran only alone, for want of equal slots");
    }
    if (!fleet.unused().isEmpty()) {
      caveats.add(
          "-np left " + Words.count(fleet.unused().size(), "host") + " of the hostfile untested");
    }
    return caveats;
  }

  /** Whether every node that can have a partner has passed or is accounted for by a fault. */
  boolean isComplete() {
    return !faults.isEmpty()
        || (!passed.isEmpty() && passed.size() + unpaired.size() == fleet.nodes().size());
  }
}

package dev.ranksum.scenario.doctor;

import dev.ranksum.data.Status;
import dev.ranksum.device.PeerAccess;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Failure;
import dev.ranksum.report.LinkRoute;
import dev.ranksum.report.ResultRecorder;
import dev.ranksum.report.Words;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Prints and records what {@code doctor} finds, within bounds that hold for a job of any size.
 *
 * @param reproducer the command that repeats the run
 */
record DoctorLog(ResultRecorder results, PrintStream out, String reproducer) {
  private static final int MOST_RANKS_DESCRIBED = 1024;
  private static final int MOST_RETEST_LINES = 16;
  private static final int MOST_PAIRS_NAMED = 28;
  private static final int MOST_WARNINGS = 16;
  private static final int MOST_FAILURES = 1000;

  /** A reproducer lists the job's hosts, so it may be long. */
  private static final int MOST_REPRODUCER_BYTES = 1 << 18;

  void allocation(JobFacts allocation) {
    int ranks = allocation.places().size();
    results.detail("ranks", allocation.facts().subList(0, Math.min(ranks, MOST_RANKS_DESCRIBED)));
    print(DoctorPrintout.allocation(allocation));
    new SetupAudit(allocation).all().forEach((topic, concerns) -> topic(topic, "", concerns));
  }

  /** Names the pairs of node-mates that lack peer access, and those that lack only atomics. */
  void paths(List<RankPair> pairs, PeerAccess access) {
    path(
        "pairs_through_host",
        "through pinned host memory",
        pairs.stream().filter(pair -> !access.isDirect(pair.jobRanks())).toList());
    path(
        "pairs_without_atomics",
        "direct, with no atomics",
        pairs.stream()
            .filter(pair -> access.isDirect(pair.jobRanks()) && !access.hasAtomics(pair.jobRanks()))
            .toList());
  }

  private void path(String detail, String path, List<RankPair> pairs) {
    List<String> some =
        pairs.stream()
            .limit(MOST_PAIRS_NAMED)
            .map(pair -> pair.low().jobRank() + "-" + pair.high().jobRank())
            .toList();
    if (!pairs.isEmpty()) {
      results.detail(detail, some);
      out.printf(
          "path of %s: %s (%s%s)%n",
          Words.count(pairs.size(), "pair"),
          path,
          String.join(", ", some),
          pairs.size() > some.size() ? " and more" : "");
    }
  }

  void links(LinkRoute route, LinkSurvey survey, JobFacts allocation) {
    results.links(StoredLinks.of(survey));
    for (var retest : survey.retests().entrySet().stream().limit(MOST_RETEST_LINES).toList()) {
      LinkReading verdict = survey.verdict(retest.getKey());
      String outcome = verdict.status() == Status.PASS ? "pass" : verdict.fault();
      print(List.of("retest %s, %s: %s".formatted(retest.getValue(), retest.getKey(), outcome)));
    }
    int retests = survey.retests().size();
    topic(
        route.title(),
        " (%s tested%s)"
            .formatted(
                survey.measurements().size(),
                retests == 0 ? "" : ", " + Words.count(retests, "retest")),
        CulpritFinder.of(route, survey.verdicts(), allocation.places()));
    int unconfirmed = survey.unconfirmed().size();
    if (unconfirmed > 0) {
      caveat(
          ("%s of the %s are unconfirmed: they were slow beside other traffic, and --retest-rounds"
                  + " were too few to test them without it")
              .formatted(unconfirmed, route.title()));
    }
  }

  /** A host with no counters has no such topic, which could not fail. */
  void health(String title, List<HostHealth.Findings> hosts) {
    int counters = hosts.stream().mapToInt(HostHealth.Findings::counters).sum();
    if (counters > 0) {
      topic(
          title,
          " (" + Words.count(counters, "counter") + ")",
          hosts.stream().flatMap(host -> host.concerns().stream()).toList());
    }
    int unread = hosts.stream().mapToInt(HostHealth.Findings::unreadGpus).sum();
    if (unread > 0) {
      caveat("NVML gave no health counters for " + Words.count(unread, "GPU"));
    }
  }

  /** Says in the verdict what a pass does not show. */
  void caveat(String text) {
    results.caveat(text);
    print(List.of("  warning: " + text + "."));
  }

  /** Records a case, which passes if its concerns are only warnings. */
  void topic(String title, String extent, List<Concern> concerns) {
    topic(CaseResult.named(title).status(Status.PASS), title + extent, concerns);
  }

  void topic(CaseResult.Builder result, String heading, List<Concern> concerns) {
    List<String> lines = new ArrayList<>();
    List<Concern> failures = some(concerns, false, MOST_FAILURES);
    for (Concern failure : failures) {
      boolean room = (long) lines.size() * reproducer.length() < MOST_REPRODUCER_BYTES;
      result.failure(
          failure.status(),
          new Failure(failure.kind(), failure.rank(), failure.text(), room ? reproducer : null));
      lines.add("  " + failure.text() + ".");
    }
    for (Concern warning : some(concerns, true, MOST_WARNINGS)) {
      results.warn(warning.text());
      lines.add("  warning: " + warning.text() + ".");
    }
    CaseResult built = result.build();
    lines.addFirst(heading + ": " + built.status().label());
    print(lines);
    results.add(built);
  }

  void print(List<String> lines) {
    lines.forEach(line -> out.println(Words.printable(line)));
  }

  /** The worst of the warnings or of the failures, and a last one that counts the rest. */
  private static List<Concern> some(List<Concern> concerns, boolean warnings, int most) {
    List<Concern> all =
        concerns.stream()
            .filter(one -> (one.status() == Status.PASS) == warnings)
            .sorted(Comparator.comparing(Concern::status).reversed())
            .toList();
    if (all.size() <= most) {
      return all;
    }
    Concern next = all.get(most);
    List<Concern> kept = new ArrayList<>(all.subList(0, most));
    String rest = "%s more are not listed, such as: %s".formatted(all.size() - most, next.text());
    kept.add(new Concern(next.status(), next.kind(), null, rest));
    return kept;
  }
}

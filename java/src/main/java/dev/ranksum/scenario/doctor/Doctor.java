package dev.ranksum.scenario.doctor;

import dev.ranksum.data.Status;
import dev.ranksum.job.Place;
import dev.ranksum.job.mpi.Mpi;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Failure;
import dev.ranksum.report.Link;
import dev.ranksum.report.Words;
import dev.ranksum.scenario.Scenario;
import dev.ranksum.scenario.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Audits every host, then tests the links. One instance serves all the ranks of a process. */
public final class Doctor implements Scenario {
  private static final int MOST_RETEST_LINES = 16;

  private final DoctorOptions options;
  private String mpiVersion = "";

  public Doctor(DoctorOptions options) {
    this.options = options;
  }

  @Override
  public void beforeStartUp(Mpi mpi) {
    mpiVersion = mpi.version();
    ReachabilityCheck.take(mpi.world(), options.patience());
  }

  @Override
  public void run(Session session) {
    session.results().expectBackends(List.of());
    Allocation allocation = Allocation.survey(session, mpiVersion);
    session.results().detail("ranks", allocation.facts());
    print(session, DoctorPrintout.allocation(allocation));
    new SetupAudit(allocation)
        .all()
        .forEach((topic, concerns) -> record(session, topic, "", concerns));

    session.ranks().watchdog().enter("mapping the peers' memory");
    LinkProbes probes = new LinkProbes(session, options.patience());
    List<Link> links = new ArrayList<>();
    for (Route route : Route.values()) {
      List<RankPair> pairs = PairSchedule.pairs(allocation.places(), route);
      if (!pairs.isEmpty()) {
        session.results().begin(CaseResult.named(route.title).build());
        LinkSurvey survey = new LinkSurvey(options, allocation, probes::round);
        survey.run(pairs);
        links.addAll(conclude(session, route, survey));
      }
    }
    print(session, DoctorPrintout.matrices(allocation.places().size(), links));
    session.ranks().watchdog().enter("unmapping the peers' memory");
    probes.close();
  }

  private List<Link> conclude(Session session, Route route, LinkSurvey survey) {
    Map<RankPair, LinkReading> verdicts = survey.verdicts();
    List<Link> links = new ArrayList<>();
    for (PairMeasurement measured : survey.measurements()) {
      RankPair pair = measured.pair();
      LinkReading verdict = Objects.requireNonNull(verdicts.get(pair));
      links.add(link(pair.low(), pair.high(), measured.low(), verdict));
      if (route != Route.TO_HOST) {
        links.add(link(pair.high(), pair.low(), measured.high(), verdict));
      }
    }
    session.results().links(links);
    List<String> retests = survey.retests();
    print(session, retests.stream().limit(MOST_RETEST_LINES).map(one -> "retest " + one).toList());
    String extent =
        " (%s tested%s)"
            .formatted(
                verdicts.size(),
                retests.isEmpty() ? "" : ", " + Words.count(retests.size(), "retest"));
    record(
        session, route.title, extent, CulpritFinder.of(route, verdicts, session.ranks().places()));
    return links;
  }

  private static Link link(Place from, Place to, LinkReading sent, LinkReading verdict) {
    return new Link(
        from.jobRank(),
        to.jobRank(),
        verdict.status(),
        figure(verdict.latencyUs()),
        figure(sent.bandwidthGbs()),
        verdict.fault().isEmpty() ? null : verdict.fault());
  }

  private static @Nullable Double figure(double value) {
    return value == 0 ? null : Double.valueOf(Words.number(value));
  }

  private static void record(Session session, String topic, String extent, List<Concern> concerns) {
    CaseResult.Builder result = CaseResult.named(topic).status(Status.PASS);
    List<String> lines = new ArrayList<>();
    for (Concern concern : concerns) {
      if (concern.status() == Status.PASS) {
        session.results().warn(concern.text());
        lines.add("  warning: " + concern.text() + ".");
      } else {
        String command = session.reproducer(List.of("doctor"));
        result.failure(
            concern.status(), new Failure(concern.kind(), concern.rank(), concern.text(), command));
        lines.add("  " + concern.text() + ".");
      }
    }
    CaseResult built = result.build();
    lines.addFirst(topic + extent + ": " + built.status().label());
    print(session, lines);
    session.results().add(built);
  }

  private static void print(Session session, List<String> lines) {
    lines.forEach(line -> session.out().println(Words.printable(line)));
  }
}

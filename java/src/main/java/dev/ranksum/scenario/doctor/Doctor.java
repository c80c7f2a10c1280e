package dev.ranksum.scenario.doctor;

import dev.ranksum.data.Status;
import dev.ranksum.device.GpuCounter;
import dev.ranksum.job.Place;
import dev.ranksum.job.mpi.Mpi;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.LinkRoute;
import dev.ranksum.scenario.Scenario;
import dev.ranksum.scenario.Session;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;

/**
 * Audits every host, then tests the links and the back ends. One instance serves all the ranks of a
 * process.
 */
public final class Doctor implements Scenario {

  private final DoctorOptions options;
  private String mpiVersion = "";

  public Doctor(DoctorOptions options) {
    this.options = options;
  }

  @Override
  public void beforeStartUp(Mpi mpi) {
    mpiVersion = mpi.version();
    ReachabilityCheck.run(mpi.world(), options.patience());
  }

  @Override
  public void run(Session session) {

    PairSchedule schedule = new PairSchedule(session.ranks().places(), options.allPairs());
    DoctorLog log =
        new DoctorLog(session.results(), session.out(), session.reproducer(List.of("doctor")));
    JobFacts allocation = JobFacts.survey(session, mpiVersion);
    log.allocation(allocation);
    HostHealth before = readHealth(session, allocation);
    log.health("GPU memory and clocks", session.gather(before.lastingFaults()));

    log.paths(schedule.pairs(LinkRoute.IN_NODE), session.device().peerAccess());
    session.ranks().watchdog().enter("mapping the peers' memory");
    LinkProbes probes = new LinkProbes(session, options.patience());
    testLinks(allocation, schedule, probes::round, log);
    session.ranks().watchdog().enter("unmapping the peers' memory");
    probes.close();
    if (session.results().snapshot().links().stream()
        .anyMatch(link -> link.status() == Status.HANG)) {
      log.caveat("the back ends were not checked, since they would hang on a broken link");
    } else {
      new BackendCheck(session, log).run();
    }
    log.health(
        "error counters", session.gather(readHealth(session, allocation).risenSince(before)));
    LinkCapacities.advise(session);
  }

  private static HostHealth readHealth(Session session, JobFacts allocation) {
    session.ranks().watchdog().enter("reading the health counters");
    Place self = allocation.places().get(session.ranks().rank());
    return Objects.requireNonNull(allocation.hosts().get(self.host())).getFirst().equals(self)
        ? HostHealth.read(allocation, self.host(), LinuxHost.here(), GpuCounter::read)
        : HostHealth.NOT_READ;
  }

  /** {@code round} measures disjoint pairs at the same time. */
  void testLinks(
      JobFacts allocation,
      PairSchedule schedule,
      Function<List<RankPair>, List<PairMeasurement>> round,
      DoctorLog log) {
    for (LinkRoute route : LinkRoute.values()) {
      List<RankPair> pairs = schedule.pairs(route);
      if (!pairs.isEmpty()) {
        log.results().begin(CaseResult.named(route.title()).build());

        LinkSurvey survey = new LinkSurvey(options, allocation, round);
        survey.run(pairs);
        log.links(route, survey, allocation);
      }
    }
    schedule.gap().ifPresent(log::caveat);
    log.print(
        DoctorPrintout.matrices(allocation.places().size(), log.results().snapshot().links()));
  }
}

package dev.ranksum.scenario.sweep.run;

import dev.ranksum.collective.Backend;
import dev.ranksum.collective.Communicator;
import dev.ranksum.data.RankList;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Status;
import dev.ranksum.execute.AcrossRanks;
import dev.ranksum.execute.CaseOutcome;
import dev.ranksum.execute.RankContext;
import dev.ranksum.execute.Rig;
import dev.ranksum.job.Place;
import dev.ranksum.job.Ranks;
import dev.ranksum.oracle.Diagnosis;
import dev.ranksum.oracle.ErrorSeen;
import dev.ranksum.oracle.Fault;
import dev.ranksum.oracle.GuardedBuffers;
import dev.ranksum.oracle.Warning;
import dev.ranksum.scenario.Session;
import dev.ranksum.scenario.sweep.cases.Axis;
import dev.ranksum.scenario.sweep.cases.Case;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Runs a case on several communicators at once, each over some of the ranks. Collective. */
record SubsetRun(Session session, Backend backend, Case wanted) {
  /** One subset's outcome, with ranks numbered as in the job. */
  record Report(
      Status status,
      long calls,
      long bytes,
      long wrongElements,
      String note,
      List<Seen> findings,
      long digest,
      List<Warning> warnings,
      @Nullable ErrorSeen largestError) {}

  record Seen(
      Fault fault,
      List<Integer> ranks,
      List<Integer> culprits,
      long call,
      long firstIndex,
      String text) {}

  CaseOutcome run() {
    List<Place> places = session.ranks().places();
    Place own = places.get(session.ranks().rank());
    // Every node gives a subset the same number of ranks, as some back ends need.
    boolean withinNodes = places.stream().anyMatch(place -> place.localRank() > 0);
    int colour = (withinNodes ? own.localRank() : own.node()) % wanted.get(Axis.SUBSETS);
    Ranks members = session.ranks().split(colour);
    CaseOutcome mine =
        runAmong(session.among(members, 31 * session.seed() + wanted.id().hashCode() + colour));
    return session.gather(report(mine, members)).stream()
        .distinct()
        .map(this::outcome)
        .reduce(CaseOutcome::then)
        .orElseThrow();
  }

  private CaseOutcome runAmong(RankContext subset) {
    Ranks members = subset.ranks();
    Rig rig = new Rig(subset);
    CaseOutcome outcome;
    try {
      if (Collections.max(wanted.get(Axis.ROOT)) >= members.size()) {
        throw RanksumException.unsupported("a subset has no such root");
      }
      List<GuardedBuffers> slots =
          rig.slots().fit(wanted.longestMessages(members.size()), wanted.isInPlaceOnly());
      Communicator communicator =
          backend.open(members, session.device(), wanted.options(session.communicatorOptions()));
      rig.releaseAtEnd(communicator::close);
      outcome =
          new CallTrain(
                  rig,
                  backend.contract().accuracy(),
                  members.rank(),
                  wanted,
                  slots,
                  List.of(communicator))
              .run();
    } catch (RanksumException e) {
      outcome = CaseOutcome.unsupported(AcrossRanks.reasonOf(e));
    }
    // Freeing memory may wait for the whole device, on which another subset is still calling.
    session.ranks().barrier();
    rig.release();
    return outcome;
  }

  private static Report report(CaseOutcome outcome, Ranks members) {
    List<Integer> inJob = members.places().stream().map(Place::jobRank).toList();
    String where =
        "in the communicator of %s, which counts them from 0: ".formatted(RankList.of(inJob));
    List<Seen> findings =
        outcome.findings().stream()
            .map(
                one ->
                    new Seen(
                        one.fault(),
                        one.ranks().stream().map(inJob::get).toList(),
                        one.culprits().stream().map(inJob::get).toList(),
                        one.call(),
                        one.firstIndex(),
                        where + one.text()))
            .toList();
    return new Report(
        outcome.status(),
        outcome.calls(),
        outcome.bytes(),
        outcome.wrongElements(),
        outcome.note(),
        findings,
        outcome.digest(),
        outcome.warnings(),
        outcome.largestError().orElse(null));
  }

  private CaseOutcome outcome(Report report) {
    List<Diagnosis> findings =
        report.findings().stream()
            .map(
                one ->
                    new Diagnosis(
                        one.fault(),
                        List.of(),
                        one.ranks(),
                        one.culprits(),
                        one.call(),
                        wanted
                            .shape((int) (Math.max(0, one.call() - 1) % wanted.callsPerPass()))
                            .workload(),
                        one.firstIndex(),
                        one.text()))
            .toList();
    return new CaseOutcome(
        report.status(),
        report.calls(),
        report.bytes(),
        report.wrongElements(),
        findings,
        List.of(),
        report.note(),
        "",
        report.digest(),
        report.warnings(),
        Optional.ofNullable(report.largestError()));
  }
}

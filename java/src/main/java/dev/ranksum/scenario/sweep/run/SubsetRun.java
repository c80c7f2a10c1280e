package dev.ranksum.scenario.sweep.run;

import dev.ranksum.collective.Backend;
import dev.ranksum.collective.Communicator;
import dev.ranksum.data.RankList;
import dev.ranksum.data.RanksumException;
import dev.ranksum.execute.AcrossRanks;
import dev.ranksum.execute.CaseOutcome;
import dev.ranksum.execute.RankContext;
import dev.ranksum.execute.Rig;
import dev.ranksum.job.Place;
import dev.ranksum.job.Ranks;
import dev.ranksum.oracle.Diagnosis;
import dev.ranksum.oracle.GuardedBuffers;
import dev.ranksum.scenario.Session;
import dev.ranksum.scenario.sweep.cases.Axis;
import dev.ranksum.scenario.sweep.cases.Case;
import java.util.Collections;
import java.util.List;

/** Runs a case on several communicators at once, each over some of the ranks. Collective. */
record SubsetRun(Session session, Backend backend, Case wanted) {

  CaseOutcome run() {
    List<Place> places = session.ranks().places();
    Place own = places.get(session.ranks().rank());
    // Every node gives a subset the same number of ranks, as some back ends need.
    boolean withinNodes = places.stream().anyMatch(place -> place.localRank() > 0);
    int colour = (withinNodes ? own.localRank() : own.node()) % wanted.get(Axis.SUBSETS);
    Ranks members = session.ranks().split(colour);
    CaseOutcome mine =
        runAmong(session.among(members, 31 * session.seed() + wanted.id().hashCode() + colour));
    return session.gather(mine.restated(found -> inJob(found, members))).stream()
        .distinct()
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

  /** With ranks numbered as in the job. */
  private static Diagnosis inJob(Diagnosis found, Ranks members) {
    List<Integer> jobRanks = members.places().stream().map(Place::jobRank).toList();
    String where =
        "in the communicator of %s, which counts them from 0: ".formatted(RankList.of(jobRanks));
    return new Diagnosis(
        found.fault(),
        List.of(),
        found.ranks().stream().map(jobRanks::get).toList(),
        found.culprits().stream().map(jobRanks::get).toList(),
        found.call(),
        found.workload(),
        found.firstIndex(),
        where + found.text());
  }
}

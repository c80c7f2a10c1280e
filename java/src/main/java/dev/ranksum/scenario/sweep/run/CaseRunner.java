package dev.ranksum.scenario.sweep.run;

import dev.ranksum.collective.Backend;
import dev.ranksum.collective.Communicator;
import dev.ranksum.collective.CommunicatorOptions;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Sizes;
import dev.ranksum.data.Status;
import dev.ranksum.execute.AcrossRanks;
import dev.ranksum.execute.CallExecutor;
import dev.ranksum.execute.CaseOutcome;
import dev.ranksum.execute.FreeMemory;
import dev.ranksum.execute.Rig;
import dev.ranksum.execute.Slots;
import dev.ranksum.oracle.Diagnosis;
import dev.ranksum.oracle.GuardedBuffers;
import dev.ranksum.oracle.Pattern;
import dev.ranksum.oracle.Placement;
import dev.ranksum.scenario.Session;
import dev.ranksum.scenario.sweep.cases.Axis;
import dev.ranksum.scenario.sweep.cases.CallShape;
import dev.ranksum.scenario.sweep.cases.Case;
import dev.ranksum.scenario.sweep.cases.MemorySource;
import dev.ranksum.scenario.sweep.cases.Places;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs cases on one back end. The first communicator that it makes lives through them all, so that
 * faults of old age can show; one made with other options lasts while cases ask for those options.
 * Every method is collective.
 */
public final class CaseRunner {
  private static final int MOST_TRIAL_CALLS = 200;
  private static final long FOOTPRINT_TAKEN_ON_TRUST = 512 * Sizes.MIB;

  /** The rest is left for the library. */
  private static final double SHARE_OF_FREE_MEMORY = 0.6;

  /** A communicator, with the buffers that it has allocated. */
  private final class Open {
    final CommunicatorOptions options;
    final Communicator communicator;
    final Slots slots;
    long calls;

    Open(CommunicatorOptions options) {
      this.options = options;
      communicator = backend.open(session.ranks(), session.device(), options);
      slots = rig.slotsIn(communicator::allocate);
      opened++;
      session.ranks().watchdog().progress();
    }

    void close() {
      slots.release();
      communicator.close();
      session.ranks().watchdog().progress();
    }
  }

  private final Rig rig;
  private final Session session;
  private final Backend backend;
  private final List<Open> kept = new ArrayList<>();
  private @Nullable Open second;
  private int opened;

  public CaseRunner(Session session, Rig rig, Backend backend) {
    this.rig = rig;
    this.session = session;
    this.backend = backend;
  }

  /** The data follows from the seed and the id, so a case gets the same when it runs alone. */
  public CaseOutcome run(Case wanted) {
    if (wanted.get(Axis.SUBSETS) > 1) {
      return new SubsetRun(session, backend, wanted).run();
    }
    if (wanted.get(Axis.SKEW) && !backend.hasFlags()) {
      // A call that only some ranks refuse would hang the others, so all try each offset first.
      CaseOutcome trial = run(withoutSkew(wanted));
      if (trial.status() != Status.PASS || !trial.note().isEmpty()) {
        return trial.failed() ? trial : CaseOutcome.unsupported(trial.note());
      }
    }
    long seed = 31 * session.seed() + wanted.id().hashCode();
    CaseOutcome outcome = run(wanted, seed);
    if (wanted.get(Axis.TWICE) && outcome.status() == Status.PASS) {
      CaseOutcome again = run(wanted.without(Axis.LATE), seed);
      return outcome.thenRepeated(
          again, wanted.shape(0).workload(), backend.contract().deterministic());
    }
    return outcome;
  }

  private CaseOutcome run(Case wanted, long seed) {
    rig.oracle().reseed(seed);
    try {
      requireMemory(
          Slots.footprint(wanted.longestMessages(session.ranks().size()), wanted.isInPlaceOnly()));
      if (wanted.get(Axis.LIVES) == 0) {
        return runOn(keptFor(wanted), wanted);
      }
      CaseOutcome outcome = runOneLife(wanted);
      for (int life = 1; life < wanted.get(Axis.LIVES) && outcome.status() == Status.PASS; life++) {
        outcome = outcome.then(runOneLife(wanted));
      }
      return outcome;
    } catch (RanksumException e) {
      return CaseOutcome.unsupported(AcrossRanks.reasonOf(e));
    }
  }

  /** As {@link #run}, on communicators that no call has touched. */
  public CaseOutcome runAlone(Case wanted) {
    CaseRunner alone = new CaseRunner(session, rig, backend);
    CaseOutcome outcome = alone.run(wanted);
    alone.closeCommunicators();
    opened += alone.opened;
    return outcome;
  }

  /** Looks for the rank behind a case's wrong sum; see {@link CallExecutor#traceCulprit}. */
  public CaseOutcome traceCulprit(Case failed, CaseOutcome outcome) {
    if (outcome.findings().isEmpty() || failed.get(Axis.SUBSETS) > 1) {
      return outcome;
    }
    Diagnosis found = outcome.findings().getFirst();
    CallShape shape = failed.shapeOfCall(found.call());
    if (found.workload().pattern() == Pattern.SPECIAL && !found.alternatives().isEmpty()) {
      // Zeros and extremes fit several causes at once; hashed values tell them apart.
      return run(failed.only(shape).patterns(Pattern.EXACT)).findings().stream()
          .filter(clearer -> clearer.alternatives().isEmpty())
          .findFirst()
          .map(outcome::ledBy)
          .orElse(outcome);
    }
    if (!rig.oracle().canTrace(found)) {
      return outcome;
    }
    Placement place = shape.place();
    Open open = keptFor(failed);
    Slots slots = failed.get(Axis.MEMORY) == MemorySource.COMMUNICATOR ? open.slots : rig.slots();
    long[] bytes = {found.workload().call().room(session.ranks().size())};
    CallExecutor executor = new CallExecutor(rig, backend.contract().accuracy(), open.communicator);
    CaseOutcome traced =
        executor.traceCulprit(outcome, slots.fit(bytes, place.inPlace()).getFirst(), place);
    slots.trim();
    return traced;
  }

  public List<Long> boundaries(Case setup, ElementType type) {
    try {
      return keptFor(setup).communicator.boundaries(type);
    } catch (RanksumException e) {
      if (e.kind() != RanksumException.Kind.UNSUPPORTED) {
        throw e;
      }
      return List.of();
    }
  }

  /** How many calls the long-lived communicator of this case has taken. */
  public long age(Case wanted) {
    CommunicatorOptions options = wanted.options(session.communicatorOptions());
    return kept.stream().filter(o -> o.options.equals(options)).mapToLong(o -> o.calls).sum();
  }

  public int communicatorsMade() {
    return opened;
  }

  /** Later cases make new ones. Not for use after an error, when ranks may be out of step. */
  public void closeCommunicators() {
    closeSecond();
    while (!kept.isEmpty()) {
      kept.removeLast().close();
    }
  }

  private static Case withoutSkew(Case skewed) {
    List<Placement> places =
        skewed.get(Axis.PLACE).stream()
            .flatMap(place -> Stream.of(place, Places.shifted(place, 1)))
            .toList();
    Case uniform =
        skewed.without(Axis.SKEW).without(Axis.REPLAYS).without(Axis.LATE).without(Axis.LIVES);
    return uniform
        .with(Axis.PLACE, places)
        .calls(Math.min(MOST_TRIAL_CALLS, 2 * skewed.callsPerPass()));
  }

  private CaseOutcome runOneLife(Case wanted) {
    CallTrain.sleepIfLate(wanted, session.ranks().rank());
    Open open = new Open(wanted.options(session.communicatorOptions()));
    CaseOutcome outcome = runOn(open, wanted);
    closeSecond();
    open.close();
    return outcome;
  }

  private CaseOutcome runOn(Open open, Case wanted) {
    MemorySource memory = wanted.get(Axis.MEMORY);
    Slots slots = memory == MemorySource.COMMUNICATOR ? open.slots : rig.slots();
    if (memory == MemorySource.FRESH) {
      slots.release();
    }
    CaseOutcome outcome;
    try {
      List<Communicator> communicators = new ArrayList<>(List.of(open.communicator));
      if (wanted.get(Axis.COMMUNICATORS) > 1) {
        communicators.add(secondLike(open).communicator);
      }
      List<GuardedBuffers> buffers =
          slots.fit(wanted.longestMessages(session.ranks().size()), wanted.isInPlaceOnly());
      outcome =
          new CallTrain(
                  rig,
                  backend.contract().accuracy(),
                  session.ranks().rank(),
                  wanted,
                  buffers,
                  communicators)
              .run();
    } catch (RanksumException e) {
      outcome = CaseOutcome.unsupported(AcrossRanks.reasonOf(e));
    }
    open.calls += outcome.calls();
    slots.trim();
    return outcome;
  }

  private Open keptFor(Case wanted) {
    CommunicatorOptions options = wanted.options(session.communicatorOptions());
    for (Open open : kept) {
      if (open.options.equals(options)) {
        return open;
      }
    }
    if (kept.size() > 1) {
      kept.removeLast().close();
    }
    kept.add(new Open(options));
    return kept.getLast();
  }

  private Open secondLike(Open first) {
    if (second == null || !second.options.equals(first.options)) {
      closeSecond();
      second = new Open(first.options);
    }
    return second;
  }

  private void closeSecond() {
    if (second != null) {
      second.close();
      second = null;
    }
  }

  private void requireMemory(long needed) {
    if (needed > FOOTPRINT_TAKEN_ON_TRUST) {
      Optional<String> shortfall = FreeMemory.shortfall(session, needed / SHARE_OF_FREE_MEMORY);
      if (shortfall.isPresent()) {
        throw RanksumException.unsupported("with room for the library, " + shortfall.get());
      }
    }
  }
}

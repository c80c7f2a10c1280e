package dev.ranksum.scenario.sweep.run;

import dev.ranksum.collective.Backend;
import dev.ranksum.collective.Communicator;
import dev.ranksum.collective.CommunicatorOptions;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Sizes;
import dev.ranksum.data.Status;
import dev.ranksum.device.DeviceKind;
import dev.ranksum.device.MemoryUse;
import dev.ranksum.job.Place;
import dev.ranksum.scenario.Session;
import dev.ranksum.scenario.sweep.cases.Axis;
import dev.ranksum.scenario.sweep.cases.Case;
import dev.ranksum.scenario.sweep.cases.Memory;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Runs cases on one back end. The first communicator that it makes lives through them all, so that
 * faults of old age can show; one made with other options lasts while cases ask for those options.
 * Every method is collective.
 */
public final class CaseRunner {
  private static final long FOOTPRINT_TAKEN_ON_TRUST = 512 * Sizes.MIB;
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
      slots = new Slots(session.ranks(), rig.oracle, communicator::allocate);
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

  public CaseRunner(Rig rig, Backend backend) {
    this.rig = rig;
    this.session = rig.session;
    this.backend = backend;
  }

  /** The data follows from the seed and the id, so a case gets the same when it runs alone. */
  public Outcome run(Case wanted) {
    rig.oracle.reseed(31 * session.seed() + wanted.id().hashCode());
    try {
      requireMemory(Slots.footprint(wanted));
      if (wanted.get(Axis.LIVES) == 0) {
        return runOn(keptFor(wanted), wanted);
      }
      Outcome outcome = runOneLife(wanted);
      for (int life = 1; life < wanted.get(Axis.LIVES) && outcome.status() == Status.PASS; life++) {
        outcome = outcome.then(runOneLife(wanted));
      }
      return outcome;
    } catch (RanksumException e) {
      return Outcome.unsupported(Train.refusalIn(e));
    }
  }

  /** As {@link #run}, on communicators that no call has touched. */
  public Outcome runAlone(Case wanted) {
    CaseRunner alone = new CaseRunner(rig, backend);
    Outcome outcome = alone.run(wanted);
    alone.closeCommunicators();
    opened += alone.opened;
    return outcome;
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

  private Outcome runOneLife(Case wanted) {
    Train.sleepIfLate(wanted, session.ranks().rank());
    Open open = new Open(wanted.options(session.communicatorOptions()));
    Outcome outcome = runOn(open, wanted);
    closeSecond();
    open.close();
    return outcome;
  }

  private Outcome runOn(Open open, Case wanted) {
    Memory memory = wanted.get(Axis.MEMORY);
    Slots slots = memory == Memory.COMMUNICATOR ? open.slots : rig.slots;
    if (memory == Memory.FRESH) {
      slots.release();
    }
    Outcome outcome;
    try {
      List<Communicator> communicators = new ArrayList<>(List.of(open.communicator));
      if (wanted.get(Axis.COMMUNICATORS) > 1) {
        communicators.add(secondLike(open).communicator);
      }
      outcome = new Train(rig, wanted, slots.fit(wanted), communicators).run();
    } catch (RanksumException e) {
      outcome = Outcome.unsupported(Train.refusalIn(e));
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
    if (needed <= FOOTPRINT_TAKEN_ON_TRUST) {
      return;
    }
    // Ranks that share memory must all have freed the last case's before any of them looks.
    session.ranks().barrier();
    MemoryUse use = session.device().memoryUse();
    List<Place> places = session.ranks().places();
    String host = places.get(session.ranks().rank()).host();
    boolean isShared = session.sharesGpus() || session.device().info().kind() == DeviceKind.HOST;
    long sharers = isShared ? places.stream().filter(at -> at.host().equals(host)).count() : 1;
    long mine = (long) (SHARE_OF_FREE_MEMORY * (use.deviceTotal() - use.deviceUsed()) / sharers);
    long least = Collections.min(session.gather(mine));
    if (needed > least) {
      throw RanksumException.unsupported(
          "it needs %s of memory on each rank, and one can spare only %s"
              .formatted(Sizes.format(needed), Sizes.format(least)));
    }
  }
}

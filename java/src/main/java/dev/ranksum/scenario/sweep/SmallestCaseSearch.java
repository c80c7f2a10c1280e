package dev.ranksum.scenario.sweep;

import static java.util.Objects.requireNonNull;

import dev.ranksum.data.Sizes;
import dev.ranksum.execute.CaseOutcome;
import dev.ranksum.oracle.Diagnosis;
import dev.ranksum.scenario.Session;
import dev.ranksum.scenario.sweep.Shrinker.Failing;
import dev.ranksum.scenario.sweep.cases.Axis;
import dev.ranksum.scenario.sweep.cases.CallShape;
import dev.ranksum.scenario.sweep.cases.Case;
import dev.ranksum.scenario.sweep.run.CaseRunner;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;

/**
 * Looks for a small case that shows a failure by itself. What it finds has failed on a new
 * communicator, so the fault does not depend on the cases that came before. Collective.
 */
final class SmallestCaseSearch {
  private static final Duration TIME_ALLOWED = Duration.ofSeconds(10);
  private static final long MOST_BYTES_TO_AGE = 256 * Sizes.MIB;
  private static final long MOST_CALLS_TO_AGE = 100_000;
  private static final int MOST_LIVES = 50;

  /** The smallest case, and what was wrong with it. */
  record Smallest(Case of, Diagnosis finding) {}

  private final Session session;
  private final CaseRunner runner;
  private final Failing found;
  private final FaultMatcher resemblance;
  private final Map<Case, Diagnosis> shown = new HashMap<>();
  private final long age;
  private final int communicatorsMade;
  private final long deadline = System.nanoTime() + TIME_ALLOWED.toNanos();

  SmallestCaseSearch(Session session, CaseRunner runner, Case failed, Diagnosis finding) {
    this.session = session;
    this.runner = runner;
    found = new Failing(failed, callOf(finding));
    resemblance = new FaultMatcher(finding);
    age = runner.age(found.of());
    communicatorsMade = runner.communicatorsMade();
  }

  Optional<Smallest> smallest() {
    return onUsedCommunicator()
        .or(this::onNewCommunicators)
        .map(Failing::of)
        .map(one -> new Smallest(afterAsManyCommunicators(one), requireNonNull(shown.get(one))));
  }

  /** The quick way, as a library may take seconds to make a communicator. */
  private Optional<Failing> onUsedCommunicator() {
    Function<Case, OptionalLong> fails = twice(runner::run);
    return attempt(found.of(), fails)
        .map(again -> Shrinker.shrink(again, fails, this::hasTime))
        .flatMap(
            smallest -> {
              Optional<Failing> alone = attempt(smallest.of(), once(runner::runAlone));
              if (alone.isEmpty()) {
                // The used one is spoilt for good, and would fail every later case.
                runner.closeCommunicators();
              }
              return alone;
            });
  }

  private Optional<Failing> onNewCommunicators() {
    Function<Case, OptionalLong> fails = twice(runner::runAlone);
    CallShape shape = found.shape();
    for (Case start : List.of(found.of(), aged(found.of().only(shape)), aged(found.of()))) {
      Optional<Failing> alone = attempt(start, fails);
      if (alone.isPresent()) {
        return Optional.of(Shrinker.shrink(alone.get(), fails, this::hasTime));
      }
    }
    return Optional.empty();
  }

  /** With as many calls as the communicator had taken, for a fault that comes with age. */
  private Case aged(Case young) {
    long affordable = MOST_BYTES_TO_AGE / Math.max(1, young.largestBytes());
    long calls = Math.clamp(Math.min(age, affordable), 1, MOST_CALLS_TO_AGE);
    return young.isGraph()
        ? young.replays((int) Math.ceilDiv(calls, young.callsPerReplay()))
        : young.calls((int) calls);
  }

  /** A new process has made no communicator before, and this one may have needed them all. */
  private Case afterAsManyCommunicators(Case smallest) {
    int lives = smallest.get(Axis.LIVES);
    return lives == 0
        ? smallest
        : smallest.with(Axis.LIVES, Math.max(lives, Math.min(communicatorsMade, MOST_LIVES)));
  }

  private static Optional<Failing> attempt(Case tried, Function<Case, OptionalLong> fails) {
    return fails.apply(tried).stream().mapToObj(call -> new Failing(tried, call)).findFirst();
  }

  private Function<Case, OptionalLong> once(Function<Case, CaseOutcome> run) {
    return tried -> {
      session.ranks().watchdog().enter("shrinking a failure, at " + tried.id());
      List<Diagnosis> findings = run.apply(tried).findings();
      if (tried.equals(found.of()) && !findings.isEmpty()) {
        resemblance.admit(findings.getFirst());
      }
      Optional<Diagnosis> alike = resemblance.in(findings);
      alike.ifPresent(finding -> shown.put(tried, finding));
      return alike.stream().mapToLong(SmallestCaseSearch::callOf).findFirst();
    };
  }

  private static long callOf(Diagnosis finding) {
    return Math.max(1, finding.call());
  }

  /** A case that fails only now and then would make a poor reproducer. */
  private Function<Case, OptionalLong> twice(Function<Case, CaseOutcome> run) {
    return tried ->
        once(run).apply(tried).isPresent() ? once(run).apply(tried) : OptionalLong.empty();
  }

  private boolean hasTime() {
    return session.gather(System.nanoTime() - deadline < 0).getFirst();
  }
}

package dev.ranksum.scenario.sweep;

import dev.ranksum.data.Status;
import dev.ranksum.execute.CaseOutcome;
import dev.ranksum.report.CaseResult;
import dev.ranksum.scenario.Session;
import dev.ranksum.scenario.sweep.cases.Case;
import dev.ranksum.scenario.sweep.matrix.Matrix;
import dev.ranksum.scenario.sweep.matrix.Profile;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Random cases until the time is up or the calls are made. A night holds too many to list, so those
 * that pass are recorded together, some seconds' worth at a time.
 */
final class Soak {
  private static final long MILLIS_PER_RECORD = 10_000;
  private static final int MOST_IDLE_CASES = 500;

  private final BackendSweep sweep;
  private final Session session;
  private final Profile profile;
  private final List<String> arguments;
  private final long start = System.nanoTime();
  private final long earlierMillis;
  private long next;
  private long calls;
  private long recordedCases;
  private long recordedCalls;
  private long recordedMillis;
  private boolean hasUnrecorded;

  Soak(BackendSweep sweep, Profile profile, List<String> arguments, ResumedCases earlier) {
    this.sweep = sweep;
    this.session = sweep.session;
    this.profile = profile;
    this.arguments = arguments;
    earlierMillis = earlier.soakMillis();
    recordedMillis = earlierMillis;
    next = earlier.soakNext();
    recordedCases = next;
    calls = earlier.soakCalls();
    recordedCalls = calls;
  }

  void run(Matrix matrix) {
    int idle = 0;
    // Rank 0's clock decides for all.
    for (double share = share(); share < 1 && !sweep.isStopped(); share = share()) {
      sweep.show("soak", share);
      long before = calls;
      Optional<Case> drawn = matrix.soakCase(session.seed(), next++);
      drawn.ifPresent(this::runCase);
      idle = calls == before ? idle + 1 : 0;
      if (idle == MOST_IDLE_CASES) {
        recordPassed(next);
        sweep.error("soak", "refused", "it ran none of " + idle + " soak cases in a row");
        return;
      }
      if (millis() - recordedMillis >= MILLIS_PER_RECORD) {
        recordPassed(next);
      }
    }
    recordPassed(next);
  }

  private void runCase(Case drawn) {
    CaseResult.Builder result = sweep.draft(drawn).detail(ResumedCases.SOAK_NEXT, next);
    List<String> upToHere = new ArrayList<>(arguments);
    upToHere.addAll(List.of("--calls", Long.toString(calls + 1)));
    CaseOutcome outcome = sweep.attempt(drawn, result.build(), upToHere);
    if (outcome.status() == Status.PASS || outcome.status() == Status.UNSUPPORTED) {
      calls += outcome.calls();
      hasUnrecorded = true;
      return;
    }
    recordPassed(next - 1);
    calls += outcome.calls();
    sweep.record(drawn, outcome, result, upToHere);
    recordedCases = next;
    recordedCalls = calls;
  }

  private void recordPassed(long end) {
    if (!hasUnrecorded) {
      return;
    }
    long now = millis();
    session
        .results()
        .add(
            CaseResult.of(sweep.backend.name())
                .name("soak,cases=" + recordedCases + ".." + (end - 1))
                .checked(calls - recordedCalls, 0)
                .status(calls > recordedCalls ? Status.PASS : Status.UNSUPPORTED)
                .detail(ResumedCases.SOAK_NEXT, end)
                .detail(ResumedCases.SOAK_MILLIS, now - recordedMillis)
                .build());
    hasUnrecorded = false;
    recordedCases = end;
    recordedCalls = calls;
    recordedMillis = now;
  }

  /** Collective. How far the soak has come towards the nearer of its limits. */
  private double share() {
    Duration time = profile.soakTime();
    double ofTime = time.isPositive() ? (double) millis() / time.toMillis() : 0;
    double ofCalls = profile.soakCalls() > 0 ? (double) calls / profile.soakCalls() : 0;
    return session.gather(Math.max(ofTime, ofCalls)).getFirst();
  }

  private long millis() {
    return earlierMillis + Duration.ofNanos(System.nanoTime() - start).toMillis();
  }
}

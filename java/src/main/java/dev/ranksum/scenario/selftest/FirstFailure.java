package dev.ranksum.scenario.selftest;

import dev.ranksum.call.Collective;
import dev.ranksum.collective.Backend;
import dev.ranksum.data.Status;
import dev.ranksum.execute.CaseOutcome;
import dev.ranksum.execute.Rig;
import dev.ranksum.scenario.Session;
import dev.ranksum.scenario.sweep.BackendTarget;
import dev.ranksum.scenario.sweep.cases.Axis;
import dev.ranksum.scenario.sweep.cases.Case;
import dev.ranksum.scenario.sweep.matrix.Matrix;
import dev.ranksum.scenario.sweep.matrix.Profile;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The {@code quick} sweep, as far as its first failure. It is given a back end and nothing else.
 */
final class FirstFailure extends BackendTarget {
  record Failed(Case at, CaseOutcome outcome) {}

  /**
   * What a sweep found, and how many calls it had checked by then.
   *
   * @param wasRefused whether the back end refused a case that forced no algorithm
   */
  record Result(Optional<Failed> failure, long calls, boolean wasRefused) {}

  private @Nullable Failed failed;
  private long calls;
  private boolean wasRefused;

  private FirstFailure(Session session, Rig rig, Backend backend) {
    super(session, rig, backend);
  }

  /** Collective. */
  static Result of(Session session, Rig rig, Backend backend, List<Collective> collectives) {
    FirstFailure sweep = new FirstFailure(session, rig, backend);
    Matrix matrix = Matrix.open(Profile.of(Profile.Base.QUICK, collectives), sweep);
    if (sweep.failed == null) {
      sweep.run("cases", matrix.cases());
    }
    sweep.runner.closeCommunicators();
    return new Result(Optional.ofNullable(sweep.failed), sweep.calls, sweep.wasRefused);
  }

  @Override
  public List<Case> run(String stage, List<Case> cases) {
    List<Case> taken = new ArrayList<>();
    for (int i = 0; i < cases.size() && failed == null; i++) {
      Case next = cases.get(i);
      session.ranks().watchdog().enter(backend.name() + ", " + next.id());
      CaseOutcome outcome = runner.run(next);
      calls += outcome.calls();
      if (outcome.status() == Status.PASS) {
        taken.add(next);
      } else if (outcome.status() == Status.UNSUPPORTED) {
        wasRefused |=
            !next.get(Axis.GEMM) && next.get(Axis.ALGORITHM).equals(Axis.ALGORITHM.plain());
      } else {
        failed = new Failed(next, runner.traceCulprit(next, outcome));
      }
    }
    return taken;
  }

  @Override
  public void learnt(String limits) {
    wasRefused = true;
  }
}

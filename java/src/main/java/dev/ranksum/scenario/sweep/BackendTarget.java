package dev.ranksum.scenario.sweep;

import dev.ranksum.collective.Backend;
import dev.ranksum.collective.Contract;
import dev.ranksum.data.ElementType;
import dev.ranksum.execute.Rig;
import dev.ranksum.scenario.Session;
import dev.ranksum.scenario.sweep.cases.Case;
import dev.ranksum.scenario.sweep.matrix.Target;
import dev.ranksum.scenario.sweep.run.CaseRunner;
import java.util.List;

/** A back end as the matrix sees it. A subclass decides what becomes of each case's outcome. */
public abstract class BackendTarget implements Target {
  protected final Session session;
  protected final Backend backend;
  protected final CaseRunner runner;

  protected BackendTarget(Session session, Rig rig, Backend backend) {
    this.session = session;
    this.backend = backend;
    runner = new CaseRunner(session, rig, backend);
  }

  @Override
  public final Contract contract() {
    return backend.contract();
  }

  @Override
  public final int ranks() {
    return session.ranks().size();
  }

  @Override
  public final List<String> algorithms() {
    return backend.algorithms(session.ranks());
  }

  @Override
  public final boolean hasFlags() {
    return backend.hasFlags();
  }

  @Override
  public final List<Long> boundaries(Case setup, ElementType type) {
    session.ranks().watchdog().enter(backend.name() + ", making a communicator for " + setup.id());
    return runner.boundaries(setup, type);
  }
}

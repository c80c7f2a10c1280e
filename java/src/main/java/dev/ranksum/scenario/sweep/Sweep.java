package dev.ranksum.scenario.sweep;

import dev.ranksum.call.Call;
import dev.ranksum.collective.Backend;
import dev.ranksum.data.Choices;
import dev.ranksum.data.RanksumException;
import dev.ranksum.execute.Rig;
import dev.ranksum.report.EarlierRuns;
import dev.ranksum.report.OutputFiles;
import dev.ranksum.scenario.Scenario;
import dev.ranksum.scenario.Session;
import dev.ranksum.scenario.sweep.cases.Axis;
import dev.ranksum.scenario.sweep.cases.Case;
import dev.ranksum.scenario.sweep.matrix.Profile;
import java.util.ArrayList;
import java.util.List;

/** The {@code sweep} command: the same profile on each back end in turn. */
public final class Sweep implements Scenario {
  private final SweepOptions options;

  public Sweep(SweepOptions options) {
    this.options = options;
  }

  @Override
  public boolean resumes() {
    return options.resume();
  }

  @Override
  public void run(Session session) {
    requireKnownNames(session);

    Progress progress = Progress.on(session.out());
    Rig rig = new Rig(session);
    for (Backend backend : session.backends()) {
      BackendSweep sweep = new BackendSweep(session, rig, backend, options, progress);
      sweep.sweep();
      if (sweep.isStopped()) {
        progress.println("Stopped at the first failure, as --fail-fast asks.");
        rig.release();
        return;
      }
    }
    rig.release();
    if (session.ranks().rank() == 0) {
      OutputFiles.replace(session.outDirectory().resolve(EarlierRuns.FINISHED_FILE), _ -> {});
    }
  }

  private void requireKnownNames(Session session) {
    List<String> known = new ArrayList<>(List.of(Axis.ALGORITHM.plain()));
    session.backends().forEach(backend -> known.addAll(backend.algorithms(session.ranks())));
    List<String> named =
        new ArrayList<>(options.profile().map(Profile::algorithms).orElse(List.of()));
    List<Integer> roots = new ArrayList<>(options.profile().map(Profile::roots).orElse(List.of()));
    for (Case one : options.cases()) {
      named.add(one.get(Axis.ALGORITHM));
      roots.addAll(one.get(Axis.ROOT));
      if (one.get(Axis.LATE) >= session.ranks().size()) {
        throw RanksumException.badInput(
            "late=%s names no rank of this job, which has %s"
                .formatted(one.get(Axis.LATE), session.ranks().size()));
      }
    }
    roots.forEach(root -> Call.requireRoot(root, session.ranks().size()));
    for (String name : named) {
      if (!known.contains(name)) {
        throw Choices.unknown("algorithm", name, known);
      }
    }
  }
}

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
import java.util.Optional;

/**
 * The {@code sweep} command: the same cases on each back end in turn.
 *
 * @param cases run first
 * @param profile run next, if there is one
 * @param arguments the options that select the same cases again, but for the soak's length
 */
public record Sweep(
    Optional<Profile> profile,
    List<Case> cases,
    List<String> arguments,
    boolean failFast,
    boolean resumes)
    implements Scenario {

  @Override
  public void run(Session session) {
    requireKnownNames(session);

    Progress progress = Progress.on(session.out());
    Rig rig = new Rig(session);
    for (Backend backend : session.backends()) {
      BackendSweep sweep = new BackendSweep(session, rig, backend, this, progress);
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
    List<String> named = new ArrayList<>(profile.map(Profile::algorithms).orElse(List.of()));
    List<Integer> roots = new ArrayList<>(profile.map(Profile::roots).orElse(List.of()));
    for (Case one : cases) {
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

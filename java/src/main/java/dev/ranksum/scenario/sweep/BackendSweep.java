package dev.ranksum.scenario.sweep;

import dev.ranksum.call.Call;
import dev.ranksum.call.Collective;
import dev.ranksum.collective.Backend;
import dev.ranksum.data.Durations;
import dev.ranksum.data.Sizes;
import dev.ranksum.data.Status;
import dev.ranksum.execute.CaseOutcome;
import dev.ranksum.execute.Rig;
import dev.ranksum.oracle.Placement;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Failure;
import dev.ranksum.report.StatusCounts;
import dev.ranksum.report.Words;
import dev.ranksum.scenario.Session;
import dev.ranksum.scenario.sweep.cases.Axis;
import dev.ranksum.scenario.sweep.cases.Case;
import dev.ranksum.scenario.sweep.matrix.Matrix;
import dev.ranksum.scenario.sweep.matrix.Profile;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The sweep of one back end: runs its cases, records them, and skips those already on record. */
final class BackendSweep extends BackendTarget {
  /** A back end that has crashed or hung the job this often is given up. */
  private static final int MOST_LOSSES = 4;

  private static final int MOST_REFUSALS_SHOWN = 3;

  private final Sweep options;
  private final Progress progress;
  private final FailureReporter failures;
  private final ResumedCases earlier;
  private final Set<String> refusals = new LinkedHashSet<>();
  private @Nullable Case firstTaken;
  private long calls;
  private long bytes;

  BackendSweep(Session session, Rig rig, Backend backend, Sweep options, Progress progress) {
    super(session, rig, backend);
    this.options = options;
    this.progress = progress;
    failures = new FailureReporter(session, runner, backend.name(), progress);
    earlier = ResumedCases.of(session, backend.name());
  }

  void sweep() {
    long start = System.nanoTime();
    if (earlier.losses() >= MOST_LOSSES) {
      error(
          "given up",
          "given-up",
          "it ended the job " + MOST_LOSSES + " times, so the rest was not run");
    } else {
      run("cases", options.cases());
      options.profile().ifPresent(this::sweepProfile);
      requireStillWilling();
    }
    session.ranks().watchdog().enter(backend.name() + ", closing its communicators");
    runner.closeCommunicators();
    summarise(Duration.ofNanos(System.nanoTime() - start));
  }

  /** Whether {@code --fail-fast} has ended the sweep. */
  boolean isStopped() {
    return options.failFast() && failures.count() > 0;
  }

  @Override
  public List<Case> run(String stage, List<Case> cases) {
    List<Case> taken = new ArrayList<>();
    List<String> upToHere = new ArrayList<>(options.arguments());
    if (options.profile().filter(Profile::hasSoak).isPresent()) {
      upToHere.addAll(List.of("--duration", "0"));
    }
    for (int i = 0; i < cases.size() && !isStopped(); i++) {
      Case next = cases.get(i);
      Status status = earlier.statuses().get(next.id());
      if (status == null) {
        show(stage, (double) i / cases.size());
        CaseResult.Builder result = draft(next);
        CaseOutcome outcome = attempt(next, result.build(), upToHere);
        record(next, outcome, result, upToHere);
        status = outcome.status();
      }
      if (status == Status.PASS || status == Status.WRONG) {
        taken.add(next);
      }
    }
    return taken;
  }

  void show(String stage, double share) {
    progress.show(backend.name() + " " + stage, share, calls, failures.count());
  }

  CaseResult.Builder draft(Case next) {
    CaseResult.Builder draft = CaseResult.of(backend.name()).name(next.id());
    List<Collective> collectives = next.get(Axis.COLLECTIVE);
    Call first = next.shape(0).workload().call();
    if (next.get(Axis.TYPE).size() == 1
        && next.get(Axis.OP).size() == 1
        && collectives.size() == 1) {
      long largest = Collections.max(next.get(Axis.COUNT));
      draft.call(
          new Call(first.collective(), first.type(), first.op(), largest, first.root()), ranks());
    }
    boolean hasOneRoot =
        collectives.size() == 1 && first.collective().hasRoot() && next.get(Axis.ROOT).size() == 1;
    draft.collective(
        collectives.size() == 1 ? first.collective().label() : "mixed",
        hasOneRoot ? first.root() : null);
    List<Boolean> inPlace =
        next.get(Axis.PLACE).stream().map(Placement::inPlace).distinct().toList();
    return inPlace.size() == 1 ? draft.inPlace(inPlace.getFirst()) : draft;
  }

  /** Runs a case, having noted on disk whom to blame if the job does not survive it. */
  CaseOutcome attempt(Case next, CaseResult draft, List<String> upToHere) {
    session.enter(backend.name(), next.id());
    if (session.ranks().rank() == 0) {
      String command = failures.reproducer(next, upToHere);
      session.results().begin(draft.toBuilder().detail("reproducer", command).build());
    }
    CaseOutcome outcome = runner.run(next);
    calls += outcome.calls();
    bytes += outcome.bytes();
    if (firstTaken == null && outcome.status() == Status.PASS && outcome.note().isEmpty()) {
      firstTaken = next;
    }
    if (!outcome.note().isEmpty() && !outcome.failed()) {
      refusals.add(outcome.note().replaceFirst("^\\d+ of \\d+ calls refused: ", ""));
    }
    return outcome;
  }

  void record(Case done, CaseOutcome outcome, CaseResult.Builder result, List<String> upToHere) {
    if (outcome.status() == Status.WRONG) {
      session.results().add(failures.explain(done, outcome, result.build(), upToHere));
      return;
    }
    if (outcome.failed()) {
      progress.println("ERROR " + backend.name() + " " + done + ": " + outcome.note());
    }
    outcome.recordIn(
        result, options.cases().contains(done), () -> failures.reproducer(done, upToHere));
    session.results().add(result.build());
  }

  void error(String name, String kind, String diagnosis) {
    progress.println("ERROR " + backend.name() + ": " + diagnosis);
    if (!earlier.statuses().containsKey(name)) {
      Failure failure = Failure.of(kind, diagnosis, null);
      session
          .results()
          .add(CaseResult.of(backend.name()).name(name).failure(Status.ERROR, failure).build());
    }
  }

  private void sweepProfile(Profile profile) {
    Matrix matrix = Matrix.open(profile, this);
    if (isStopped()) {
      return;
    }
    List<String> refused = matrix.refusedByName();
    if (!refused.isEmpty()) {
      error("asked for", "refused", "it ran nothing of " + String.join(", ", refused));
    }
    List<String> idle = matrix.kindsNotRun(run("cases", matrix.cases()));
    if (!idle.isEmpty() && !matrix.isEmpty() && !isStopped()) {
      error(
          "kinds asked for",
          "refused",
          "it ran no case of kind %s: it refused them, or %s has none for it within the profile"
              .formatted(String.join(", ", idle), profile.base().label()));
    }
    if (profile.hasSoak() && !matrix.isEmpty()) {
      new Soak(this, profile, options.arguments(), earlier).run(matrix);
    }
  }

  /** A communicator that broke on the way, and refuses everything since, is not "unsupported". */
  private void requireStillWilling() {
    Case again = firstTaken;
    if (again == null || refusals.isEmpty() || failures.count() > 0) {
      return;
    }
    session.ranks().watchdog().enter(backend.name() + ", once more: " + again.id());
    CaseOutcome outcome = runner.run(again);
    if (outcome.status() == Status.WRONG) {
      record(again, outcome, draft(again), options.arguments());
    } else if (!outcome.note().isEmpty()) {
      error("taken before", "refused", "it no longer takes " + again + ": " + outcome.note());
    }
  }

  private void summarise(Duration took) {
    List<CaseResult> own =
        session.results().snapshot().cases().stream()
            .filter(each -> backend.name().equals(each.backend()))
            .toList();
    progress.println(
        "%s: %s; %s per rank in %s"
            .formatted(
                backend.name(), StatusCounts.of(own), Sizes.format(bytes), Durations.format(took)));
    refusals.stream()
        .limit(MOST_REFUSALS_SHOWN)
        .forEach(reason -> progress.println("  unsupported: " + reason));
    if (refusals.size() > MOST_REFUSALS_SHOWN) {
      progress.println(
          "  and " + Words.count(refusals.size() - MOST_REFUSALS_SHOWN, "other reason"));
    }
  }

  @Override
  public void learnt(String limits) {
    session.results().caveat(backend.name() + " was found to take " + limits);
  }
}

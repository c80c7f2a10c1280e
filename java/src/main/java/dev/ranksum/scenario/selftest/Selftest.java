package dev.ranksum.scenario.selftest;

import dev.ranksum.call.Collectives;
import dev.ranksum.collective.Backend;
import dev.ranksum.collective.Backends;
import dev.ranksum.data.Choices;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Status;
import dev.ranksum.execute.CaseOutcome;
import dev.ranksum.execute.Rig;
import dev.ranksum.oracle.Diagnosis;
import dev.ranksum.oracle.Fault;
import dev.ranksum.oracle.Pattern;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Failure;
import dev.ranksum.report.TextTable;
import dev.ranksum.scenario.Scenario;
import dev.ranksum.scenario.Session;
import dev.ranksum.scenario.selftest.FirstFailure.Failed;
import dev.ranksum.scenario.sweep.cases.Case;
import dev.ranksum.scenario.sweep.cases.Kind;
import dev.ranksum.scenario.sweep.run.CaseRunner;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The {@code selftest} command: plants each fault in turn, and sweeps until it shows. */
public final class Selftest implements Scenario {
  /** It has every collective, so it takes the faults of those that the chosen one lacks. */
  private static final String SPARE_BACKEND = "mpi";

  private static final String CONTROL = "no-fault";
  private static final TextTable TABLE =
      new TextTable(
          "[fault                     ] [quick  ] [case       ] [ calls]  [diagnosis ] classic ramp");
  private static final Case CLASSIC = Case.of(Kind.SIZES).counts(2_097_152).patterns(Pattern.RAMP);

  private record Score(boolean caught, boolean named, boolean byRamp) {}

  private final List<PlantedFault> faults;
  private final boolean hasControl;

  /** Plants the faults of these names; with none, all, after a sweep with no fault. */
  public Selftest(List<String> names) {
    faults =
        names.isEmpty() ? catalogue() : names.stream().map(Selftest::named).distinct().toList();
    hasControl = names.isEmpty();
  }

  public static List<String> faultNames() {
    return catalogue().stream().map(PlantedFault::name).toList();
  }

  private static List<PlantedFault> catalogue() {
    return Stream.of(
            OrderingFaults.all(),
            ValueFaults.all(),
            AccuracyFaults.all(),
            LayoutFaults.all(),
            CollectiveFaults.all(),
            NormFaults.all())
        .flatMap(List::stream)
        .toList();
  }

  private static PlantedFault named(String name) {
    return Choices.pick("fault", name, catalogue(), PlantedFault::name);
  }

  @Override
  public void run(Session session) {
    if (session.ranks().size() < 2) {
      throw RanksumException.badInput("selftest needs 2 ranks or more. Start it with -np 2");
    }
    Rig rig = new Rig(session);
    for (Backend backend : session.backends()) {
      if (!hasControl || passesUnspoilt(session, rig, backend)) {
        plantAll(session, rig, backend);
      }
    }
    rig.release();
  }

  private void plantAll(Session session, Rig rig, Backend backend) {
    session.out().println(TABLE.heading());
    List<Score> scores = new ArrayList<>();
    faults.forEach(fault -> plant(session, rig, backend, fault).ifPresent(scores::add));
    session
        .out()
        .printf(
            "%s: of %s faults, quick caught %s and named %s; the classic ramp caught %s%n",
            backend.name(),
            scores.size(),
            scores.stream().filter(Score::caught).count(),
            scores.stream().filter(Score::named).count(),
            scores.stream().filter(Score::byRamp).count());
  }

  /** A catch means nothing unless the sweep passes under the same wrapper with no fault in it. */
  private static boolean passesUnspoilt(Session session, Rig rig, Backend backend) {
    session.enter(backend.name(), CONTROL);
    PlantedFault none =
        new PlantedFault(
            CONTROL,
            "",
            Fault.UNEXPLAINED,
            PlantedFault.Blame.NOBODY,
            _ -> false,
            InterceptedCall::reduce);
    FaultyBackend wrapped = new FaultyBackend(backend, none, session);
    FirstFailure.Result result = FirstFailure.of(session, rig, wrapped, List.of());
    wrapped.close();
    CaseResult.Builder row = CaseResult.of(backend.name()).name(CONTROL).checked(result.calls(), 0);
    if (result.failure().isPresent()) {
      Failed failed = result.failure().get();
      String text = "with no fault planted, %s fails: %s".formatted(failed.at(), said(failed));
      session.out().println(backend.name() + ": " + text);
      String again = session.reproducer(List.of("sweep", "--backend", backend.name()));
      row.failure(failed.outcome().status(), Failure.of("unsound", text, again));
    } else {
      session
          .out()
          .printf(
              "%s: with no fault planted, quick passes %s calls%n", backend.name(), result.calls());
    }
    session.results().add(row.status(Status.PASS).build());
    return result.failure().isEmpty();
  }

  /** Gives no score if the back end refuses the calls that the fault would strike. */
  private static Optional<Score> plant(
      Session session, Rig rig, Backend backend, PlantedFault fault) {
    session.enter(backend.name(), fault.name());
    if (fault.name().equals(OrderingFaults.SUBSET_FAULT)
        && session.ranks().size() < Case.FEWEST_RANKS_TO_SPLIT) {
      return leaveOut(session, backend, fault, "it needs " + Case.FEWEST_RANKS_TO_SPLIT + " ranks");
    }
    FaultyBackend faulty = new FaultyBackend(backend, fault, session);
    FirstFailure.Result result = FirstFailure.of(session, rig, faulty, List.of(fault.collective()));
    faulty.close();
    boolean hasStruck = session.gather(faulty.hasStruck()).contains(true);
    if (result.calls() == 0
        && !fault.collective().equals(Collectives.ALL_REDUCE)
        && !backend.name().equals(SPARE_BACKEND)) {
      return plant(session, rig, Backends.parse(SPARE_BACKEND), fault);
    }
    if (!hasStruck && result.wasRefused() && result.failure().isEmpty()) {
      return leaveOut(session, backend, fault, "the back end refuses the calls that it strikes");
    }
    Optional<Failed> failed =
        result.failure().filter(f -> hasStruck && f.outcome().status() == Status.WRONG);
    List<Diagnosis> findings = failed.map(f -> f.outcome().findings()).orElse(List.of());
    Optional<Diagnosis> right =
        findings.stream().filter(f -> fault.isNamedBy(f, session.ranks().size())).findFirst();
    Score score =
        new Score(
            failed.isPresent(),
            right.isPresent(),
            fault.collective().equals(Collectives.ALL_REDUCE)
                && failsRamp(session, rig, backend, fault));
    String said =
        right.map(Diagnosis::text).or(() -> result.failure().map(Selftest::said)).orElse("nothing");
    session
        .out()
        .printf(
            "%s%n    planted: %s%n    found:   %s%n",
            TABLE.row(
                fault.name(),
                score.caught() ? "caught" : "MISSED",
                failed.map(f -> f.at().kind().label()).orElse("-"),
                result.calls(),
                score.named() ? "right" : score.caught() ? "WRONG" : "-",
                score.byRamp() ? "caught" : "missed"),
            fault.story(),
            said);
    CaseResult.Builder row =
        CaseResult.of(backend.name())
            .name(fault.name())
            .checked(result.calls(), 0)
            .note(said)
            .detail("caught", score.caught())
            .detail("named", score.named())
            .detail("caught_by_ramp", score.byRamp());
    failed.ifPresent(f -> row.detail("case", f.at().id()));
    if (!score.named()) {
      String text = "planted: %s; found: %s".formatted(fault.story(), said);
      List<String> again =
          List.of("selftest", "--backend", backend.name(), "--fault", fault.name());
      row.failure(
          Status.ERROR,
          Failure.of(score.caught() ? "misnamed" : "missed", text, session.reproducer(again)));
    }
    session.results().add(row.status(Status.PASS).build());
    return Optional.of(score);
  }

  private static Optional<Score> leaveOut(
      Session session, Backend backend, PlantedFault fault, String why) {
    session.out().printf("%-26s not planted: %s%n", fault.name(), why);
    session
        .results()
        .add(CaseResult.of(backend.name()).name(fault.name()).unsupported(why, false).build());
    return Optional.empty();
  }

  /** The classic rule looks at one call's elements, and at nothing else. */
  private static boolean failsRamp(Session session, Rig rig, Backend backend, PlantedFault fault) {
    FaultyBackend faulty = new FaultyBackend(backend, fault, session);
    CaseOutcome outcome = new CaseRunner(session, rig, faulty).runAlone(CLASSIC);
    faulty.close();
    return outcome.wrongElements() > 0;
  }

  private static String said(Failed failed) {
    List<Diagnosis> findings = failed.outcome().findings();
    return findings.isEmpty() ? failed.outcome().note() : findings.getFirst().text();
  }
}

package dev.ranksum.scenario.check;

import dev.ranksum.collective.Communicator;
import dev.ranksum.data.Status;
import dev.ranksum.execute.CallExecutor;
import dev.ranksum.execute.CaseOutcome;
import dev.ranksum.execute.Rig;
import dev.ranksum.oracle.GuardedBuffers;
import dev.ranksum.oracle.Pattern;
import dev.ranksum.oracle.RankCounts;
import dev.ranksum.oracle.Workload;
import dev.ranksum.report.CaseResult;
import dev.ranksum.scenario.Session;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;

/** Runs, prints and records the cases of one back end. */
record CheckRunner(
    Session session,
    Check options,
    String backend,
    Rig rig,
    CallExecutor executor,
    Communicator communicator) {

  void run(Workload workload, GuardedBuffers buffers) {
    CaseResult.Builder result =
        CaseResult.of(backend)
            .name(workload.pattern().label())
            .call(workload.call(), session.ranks().size())
            .inPlace(options.inPlace());
    session.enter(backend, workload.toString());
    session.results().begin(result.build());
    // A case's data depends on nothing that ran before it, so its reproducer can leave that out.
    rig.oracle().reseed(session.seed() + seedOffset(workload));
    List<JudgingSpeed> speeds = new ArrayList<>();
    CaseOutcome outcome =
        executor.execute(
            () -> {
              executor.check(buffers.call(workload, options.placement()));
              if (options.timeJudging()) {
                speeds.add(JudgingSpeed.measure(this, buffers.call(workload, options.placement())));
              }
            });
    if (executor.canTrace(outcome)) {
      // Should the further calls hang or crash, the wrong result is on record already.
      session
          .results()
          .begin(
              outcome
                  .recordIn(result.build().toBuilder(), false, () -> reproducer(workload))
                  .build());
      outcome = executor.traceCulprit(outcome, buffers, options.placement());
    }
    outcome.recordIn(result, options.askedByName(), () -> reproducer(workload));
    if (outcome.status() == Status.UNSUPPORTED) {
      print(workload, "unsupported: " + outcome.note());
    } else {
      speeds.forEach(speed -> result.detail("judging", speed));
      result.detail("accuracy", outcome.counts().stream().map(RankCounts::accuracy).toList());
      result.detail("nans", outcome.counts().stream().map(RankCounts::nans).toList());
      print(
          workload, outcome.status().label() + (speeds.isEmpty() ? "" : "; " + speeds.getFirst()));
      if (workload.pattern() == Pattern.RAMP) {
        printRanks(outcome.counts());
      }
    }
    outcome.allowances().forEach(line -> session.out().println("#   " + line));
    if (outcome.failed()) {
      outcome.lines().forEach(line -> session.out().println("#   " + line));
      session.out().println("#   repeat with: " + reproducer(workload));
    }
    session.results().add(result.build());
  }

  private long seedOffset(Workload workload) {
    String name = backend + " " + workload;
    return (long) name.hashCode() << Integer.SIZE;
  }

  private String reproducer(Workload workload) {
    List<String> words = new ArrayList<>(List.of("check", "--backend", backend));
    words.addAll(
        List.of(
            "--collective",
            workload.call().collective().id(),
            "--root",
            "" + workload.call().root()));
    words.addAll(List.of("-d", workload.type().label(), "-o", workload.op().label()));
    words.addAll(List.of("--count", Long.toString(workload.count())));
    if (options.inPlace()) {
      words.add("--in-place");
    }
    return session.reproducer(words);
  }

  private void print(Workload workload, String outcome) {
    session.out().println("# " + backend + ": " + workload + ": " + outcome);
  }

  private void printRanks(List<RankCounts> counts) {
    for (int rank = 0; rank < counts.size(); rank++) {
      RankCounts tally = counts.get(rank);
      // Rounded down, or one bad element in two million would read as 1.000000.
      BigDecimal accuracy = BigDecimal.valueOf(tally.accuracy()).setScale(6, RoundingMode.DOWN);
      int nanDetected = tally.nans() > 0 ? 1 : 0;
      session
          .out()
          .println("rank: " + rank + ", nan_detected: " + nanDetected + " accuracy: " + accuracy);
    }
  }
}

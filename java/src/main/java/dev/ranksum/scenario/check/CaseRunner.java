package dev.ranksum.scenario.check;

import dev.ranksum.collective.Communicator;
import dev.ranksum.data.Status;
import dev.ranksum.device.Stream;
import dev.ranksum.oracle.CheckedCall;
import dev.ranksum.oracle.Diagnosis;
import dev.ranksum.oracle.Judgement;
import dev.ranksum.oracle.Oracle;
import dev.ranksum.oracle.Pattern;
import dev.ranksum.oracle.RankCounts;
import dev.ranksum.oracle.Workload;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Failure;
import dev.ranksum.scenario.Session;
import dev.ranksum.scenario.timing.AcrossRanks;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Runs, prints and records the cases of one back end. */
record CaseRunner(
    Session session,
    CheckOptions options,
    String backend,
    Communicator communicator,
    Oracle oracle,
    Stream stream) {

  void run(CheckedCall call) {
    Workload workload = call.workload();
    CaseResult.Builder result =
        CaseResult.of(backend)
            .name(workload.pattern().label())
            .call(workload.type(), workload.op(), workload.count())
            .inPlace(options.inPlace());
    session.enter(backend, workload.toString());
    session.results().begin(result.build());
    // A case's data depends on nothing that ran before it, so its reproducer can leave that out.
    oracle.reseed(session.seed() + seedOffset(workload));
    call.prepare(stream);
    Optional<String> refusal = AcrossRanks.refusal(session.ranks(), () -> allReduce(call));
    if (refusal.isPresent()) {
      session.await(stream, communicator);
      oracle.discard(stream);
      print(workload, "unsupported: " + refusal.get());
      session.results().add(result.unsupported(refusal.get(), options.askedByName()).build());
      return;
    }
    result.algorithm(
        communicator.algorithm(
            call.input(), call.output(), workload.count(), workload.type(), workload.op()));
    call.judge(stream);
    String speed = "";
    if (options.timeJudging()) {
      JudgingSpeed measured = JudgingSpeed.measure(this, call);
      result.detail("judging", measured);
      speed = "; " + measured;
    }
    session.await(stream, communicator);
    Judgement verdict = oracle.collect(stream);
    print(workload, verdict.status().label() + speed);
    if (workload.pattern() == Pattern.RAMP) {
      printRanks(verdict);
    }
    session.results().add(withVerdict(result, workload, verdict).build());
  }

  void allReduce(CheckedCall call) {
    Workload workload = call.workload();
    communicator.allReduce(
        call.input(), call.output(), workload.count(), workload.type(), workload.op(), stream);
  }

  private long seedOffset(Workload workload) {
    String name = backend + " " + workload;
    return (long) name.hashCode() << Integer.SIZE;
  }

  private CaseResult.Builder withVerdict(
      CaseResult.Builder result, Workload workload, Judgement verdict) {
    result.checked(verdict.callsChecked(), verdict.wrongElements()).status(verdict.status());
    result.detail("accuracy", verdict.tallies().stream().map(RankCounts::accuracy).toList());
    result.detail("nans", verdict.tallies().stream().map(RankCounts::nans).toList());
    if (verdict.passed()) {
      return result;
    }
    String reproducer = reproducer(workload);
    verdict.summary().lines().forEach(line -> session.out().println("#   " + line));
    session.out().println("#   repeat with: " + reproducer);
    if (verdict.findings().isEmpty()) {
      result.failure(Status.ERROR, Failure.of("unjudged", verdict.summary(), reproducer));
    }
    for (Diagnosis found : verdict.findings()) {
      result.failure(
          Status.WRONG,
          new Failure(found.fault().label(), found.blamedRank(), found.text(), reproducer));
    }
    return result;
  }

  private String reproducer(Workload workload) {
    List<String> words = new ArrayList<>(List.of("check", "--backend", backend));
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

  private void printRanks(Judgement verdict) {
    for (int rank = 0; rank < verdict.tallies().size(); rank++) {
      RankCounts tally = verdict.tallies().get(rank);
      // Rounded down, or one bad element in two million would read as 1.000000.
      BigDecimal accuracy = BigDecimal.valueOf(tally.accuracy()).setScale(6, RoundingMode.DOWN);
      int nanDetected = tally.nans() > 0 ? 1 : 0;
      session
          .out()
          .println("rank: " + rank + ", nan_detected: " + nanDetected + " accuracy: " + accuracy);
    }
  }
}

package dev.ranksum.scenario.bench;

import dev.ranksum.report.CaseResult;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.compare.ComparedCase;
import dev.ranksum.report.compare.Comparison;
import dev.ranksum.report.compare.Thresholds;
import dev.ranksum.scenario.Scenario;
import dev.ranksum.scenario.Session;
import dev.ranksum.scenario.timing.Comments;
import java.util.List;

/** Runs a benchmark, then holds its cases to the fixed limits of {@code --thresholds}. */
public record LimitedBench(Scenario bench, Thresholds thresholds) implements Scenario {
  @Override
  public void run(Session session) {
    bench.run(session);
    if (session.ranks().rank() != 0) {
      return;
    }
    List<RunResult> run = List.of(session.results().snapshot());
    for (ComparedCase finding : new Comparison(List.of(), run, thresholds).findings()) {
      if (finding.kind() == ComparedCase.Kind.OVER_LIMIT) {
        CaseResult breach = finding.toCase(session.reproducer(List.of("bench")));
        Comments.printFailures(session.out(), breach);
        session.results().add(breach);
      }
    }
    thresholds.idleLimits(run).forEach(session.results()::caveat);
  }
}

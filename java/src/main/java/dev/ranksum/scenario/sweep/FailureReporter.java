package dev.ranksum.scenario.sweep;

import dev.ranksum.execute.CaseOutcome;
import dev.ranksum.oracle.Diagnosis;
import dev.ranksum.oracle.Fault;
import dev.ranksum.report.CaseResult;
import dev.ranksum.scenario.Session;
import dev.ranksum.scenario.sweep.SmallestCaseSearch.Smallest;
import dev.ranksum.scenario.sweep.cases.Case;
import dev.ranksum.scenario.sweep.run.CaseRunner;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Explains one back end's wrong results: the diagnosis, the smallest case and a reproducer. */
final class FailureReporter {
  private static final int ALWAYS_SHRUNK = 2;
  private static final int MOST_SHRUNK = 6;
  private static final int MOST_PRINTED = 12;

  private final Session session;
  private final CaseRunner runner;
  private final String backend;
  private final Progress progress;
  private final Set<Fault> seen = EnumSet.noneOf(Fault.class);
  private int count;
  private int shrunk;

  FailureReporter(Session session, CaseRunner runner, String backend, Progress progress) {
    this.session = session;
    this.runner = runner;
    this.backend = backend;
    this.progress = progress;
  }

  int count() {
    return count;
  }

  /**
   * The command that runs one case and then, if that passes, the sweep that led up to it. A library
   * may keep state for the life of the process, and no trial within this process can rule that out.
   */
  String reproducer(Case first, List<String> wholeSweep) {
    List<String> alone = List.of("--case", first.id());
    List<String> selection = new ArrayList<>(wholeSweep);
    if (Collections.indexOfSubList(wholeSweep, alone) != 0) {
      selection.addAll(0, alone);
    }
    if (selection.size() > alone.size()) {
      selection.add("--fail-fast");
    }
    return reproducer(selection);
  }

  /**
   * Collective. Gives the result with its failures.
   *
   * @param wholeSweep the options that run everything up to this case again
   */
  CaseResult explain(Case failed, CaseOutcome outcome, CaseResult result, List<String> wholeSweep) {
    count++;
    Diagnosis finding = outcome.findings().getFirst();
    boolean isNew = seen.add(finding.fault());
    boolean shrinks = count <= ALWAYS_SHRUNK || (isNew && shrunk < MOST_SHRUNK);
    List<String> lines = new ArrayList<>(List.of("WRONG " + backend + " " + failed.id()));
    outcome.lines().forEach(line -> lines.add("  " + line));
    boolean prints = shrinks || count <= MOST_PRINTED;
    if (prints) {
      lines.forEach(progress::println);
    } else if (count == MOST_PRINTED + 1) {
      progress.println("More cases are wrong; result.json and report.html have them all.");
    }
    // Should the search hang or crash, the wrong result is on record already.
    session
        .results()
        .begin(outcome.recordIn(result.toBuilder(), false, () -> reproducer(wholeSweep)).build());
    CaseOutcome traced = prints ? runner.traceCulprit(failed, outcome) : outcome;
    if (traced.findings().size() > outcome.findings().size()) {
      progress.println("  " + traced.lines().getFirst());
    }
    Optional<Smallest> repeating = Optional.of(new Smallest(failed, finding));
    if (shrinks) {
      shrunk++;
      repeating = new SmallestCaseSearch(session, runner, failed, finding).smallest();
    }
    String command =
        repeating
            .map(first -> reproducer(first.of(), wholeSweep))
            .orElseGet(() -> reproducer(wholeSweep));
    CaseResult.Builder explained = traced.recordIn(result.toBuilder(), false, () -> command);
    if (shrinks && repeating.isPresent()) {
      Smallest smallest = repeating.get();
      explained.detail("smallest", smallest.of().id());
      progress.println("  smallest failing case: " + smallest.of().id());
      if (smallest.finding().fault() != finding.fault()) {
        explained.detail("smallest_diagnosis", smallest.finding().text());
        progress.println("    which fails in another way: " + smallest.finding().text());
      }
    } else if (prints && repeating.isEmpty()) {
      progress.println("  it did not fail again by itself: it needs the cases before it, or luck");
    }
    if (prints) {
      progress.println("  repeat with: " + command);
    }
    return explained.build();
  }

  private String reproducer(List<String> selection) {
    List<String> arguments = new ArrayList<>(List.of("sweep", "--backend", backend));
    arguments.addAll(selection);
    return session.reproducer(arguments);
  }
}

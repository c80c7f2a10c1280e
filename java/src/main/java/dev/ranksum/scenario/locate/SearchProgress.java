package dev.ranksum.scenario.locate;

import dev.ranksum.data.Status;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Failure;
import dev.ranksum.report.NodeVerdict;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.Words;
import dev.ranksum.scenario.locate.search.JobOutcome;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** What a search prints. */
final class SearchProgress {
  /** Of a round's failed jobs, and of the faults at the end; result.json has them all. */
  private static final int MOST_SHOWN = 60;

  private static final Duration BETWEEN_COUNTS = Duration.ofSeconds(15);

  private final Fleet fleet;
  private final PrintStream out;
  private int planned;
  private int ended;
  private int failed;
  private long printed;

  SearchProgress(Fleet fleet, PrintStream out) {
    this.fleet = fleet;
    this.out = out;
  }

  void begin(long seed, int earlierJobs) {
    print(
        "# ranksum locate: %s, seed %s%s"
            .formatted(
                Words.count(fleet.nodes().size(), "node"),
                seed,
                earlierJobs == 0 ? "" : "; resuming after " + Words.count(earlierJobs, "job")));
  }

  void round(int round, List<List<Integer>> jobs, List<NodeVerdict> soFar) {
    planned = jobs.size();
    ended = 0;
    failed = 0;
    if (!jobs.isEmpty()) {
      int largest = jobs.stream().mapToInt(List::size).max().orElseThrow();
      boolean equal = jobs.stream().allMatch(nodes -> nodes.size() == largest);
      print(
          "round %s: %s of %s%s%s"
              .formatted(
                  round,
                  Words.count(planned, "job"),
                  equal ? "" : "up to ",
                  Words.count(largest, "node"),
                  round == 1 ? "" : " (so far " + NodeVerdict.tally(soFar) + ")"));
    }
  }

  void ended(JobOutcome job) {
    ended++;
    if (job.failed() && ++failed <= MOST_SHOWN) {
      print("  " + fleet.describe(job.nodes()) + ": " + job.status().label());
    } else if (ended < planned && System.nanoTime() - printed > BETWEEN_COUNTS.toNanos()) {
      print("  %s of %s jobs have ended, %s failed".formatted(ended, planned, failed));
    }
  }

  void end(
      RunResult result,
      List<CaseResult> failures,
      List<String> toDrain,
      List<String> drained,
      Path file) {
    for (CaseResult each : failures.stream().limit(MOST_SHOWN).toList()) {
      Failure failure = each.failures().getFirst();
      print("\n" + failure.diagnosis() + "\n  Repeat: " + failure.reproducer());
    }
    if (failures.size() > MOST_SHOWN) {
      print("\nresult.json has " + (failures.size() - MOST_SHOWN) + " more.");
    }
    if (!toDrain.isEmpty()) {
      print("\nTo drain the bad nodes (" + NodeDrain.SCRIPT + "):");
      toDrain.stream().limit(MOST_SHOWN).forEach(line -> print("  " + line));
    }
    if (!drained.isEmpty()) {
      print("\nDrained " + String.join(", ", drained));
    }
    result.warnings().forEach(warning -> print("warning: " + warning));
    if (result.status() == Status.INCOMPLETE) {
      print(
          "The search was stopped. To go on, run it again with --resume --out "
              + Words.quoted(file.resolveSibling("").toString()));
    }
    print("# results: " + file + "\n# " + result.verdict());
  }

  private void print(String text) {
    out.println(Words.printable(text));
    printed = System.nanoTime();
  }
}

package dev.ranksum.cli;

import dev.ranksum.report.ReportFormat;
import dev.ranksum.report.compare.Thresholds;
import dev.ranksum.scenario.compare.Compare;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "compare",
    description = "Find the cases that got slower, broke a limit or no longer run (exit code 5).",
    footerHeading = "%nExample:%n",
    footer = {"  ranksum compare results/before results/after --thresholds limits.toml"})
final class CompareCommand implements Callable<Integer> {
  @Parameters(
      index = "0",
      paramLabel = "BASE",
      description = "A run, a night, or a log or JSON file from nccl-tests.")
  Path base = Path.of("");

  @Parameters(index = "1", paramLabel = "NEW", description = "The same, to be judged.")
  Path next = Path.of("");

  @Option(
      names = "--thresholds",
      paramLabel = "FILE",
      description = "Limits by size (default: 10%% slower, beyond the noise).")
  @Nullable Path thresholds;

  @Option(
      names = "--out",
      paramLabel = "DIR",
      description = "Also write the verdicts there, as a result.")
  @Nullable Path out;

  @Option(names = "--junit", description = "Also write the verdicts as JUnit XML.")
  boolean junit;

  @Option(names = "--csv", description = "Also write the verdicts as CSV.")
  boolean csv;

  @Override
  public Integer call() {
    Compare compare =
        new Compare(
            base, next, thresholds == null ? Thresholds.DEFAULT : Thresholds.read(thresholds));
    compare.print(System.out);
    if (out != null || junit || csv) {
      System.out.println("Results: " + compare.record(out, ReportFormat.chosen(junit, csv)));
    }
    return compare.status().exitCode();
  }
}

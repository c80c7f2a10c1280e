package dev.ranksum.cli;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Status;
import dev.ranksum.job.Exit;
import dev.ranksum.job.LaunchVariables;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.LockSupport;
import java.util.spi.ToolProvider;
import picocli.CommandLine.Command;
import picocli.CommandLine.Unmatched;

@Command(
    name = "junit",
    description = "Run JUnit's console in every rank. Rank 0 prints the report.",
    footerHeading = "%nExample:%n",
    footer =
        "  RANKSUM_CLASSPATH=target/test-classes:$(<classpath) ranksum -np 4 junit --scan-classpath")
final class JUnitCommand implements Callable<Integer> {
  /** A launcher ends all ranks when one fails, and rank 0 may still be printing. */
  private static final Duration TIME_FOR_RANK_0 = Duration.ofSeconds(5);

  @Unmatched List<String> options = new ArrayList<>();

  @Override
  public Integer call() {
    ToolProvider junit =
        ToolProvider.findFirst("junit")
            .orElseThrow(
                () ->
                    RanksumException.badInput(
                        "JUnit's console was not found. Put junit-platform-console in RANKSUM_CLASSPATH"));
    List<String> words =
        new ArrayList<>(List.of("execute", "--disable-banner", "--fail-if-no-tests"));
    words.addAll(options);
    int rank = LaunchVariables.ofThisProcess().process();
    StringWriter held = new StringWriter();
    PrintWriter out =
        rank == 0 ? new PrintWriter(System.out, true, System.out.charset()) : new PrintWriter(held);
    int code = junit.run(out, out, words.toArray(String[]::new));
    out.flush();
    if (code != 0 && rank != 0) {
      // Still being here means that rank 0 passed, so nobody else will tell of this failure.
      LockSupport.parkNanos(TIME_FOR_RANK_0.toNanos());
      Exit.print("tests failed on rank " + rank + ":\n" + held);
    }
    return code == 0 ? 0 : Status.ERROR.exitCode();
  }
}

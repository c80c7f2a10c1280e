package dev.ranksum.scenario.nightly;

import dev.ranksum.report.ReportFormat;
import dev.ranksum.report.compare.Thresholds;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a night is to do.
 *
 * @param variables the process's environment
 * @param series equal for nights that resume, replace and prune each other
 * @param keep how many nights of the series to keep; 0 for all
 * @param resumeWithin how long ago an unfinished night may have begun, to be resumed; zero for none
 * @param locate whether a night that fails ends with a search for bad nodes
 */
public record NightOptions(
    Path root,
    List<String> commandLine,
    Map<String, String> variables,
    String series,
    Jobs jobs,
    Thresholds thresholds,
    @Nullable Path baseline,
    int keep,
    Duration resumeWithin,
    Set<ReportFormat> forms,
    boolean locate,
    @Nullable Path metrics) {

  /**
   * How to run the night's jobs.
   *
   * @param launcher the words before ranksum's command
   * @param common the options of every job
   * @param sweepCases equal for sweeps that run the same cases, which alone are compared
   * @param benchCases likewise, for bench
   * @param silence how long a job may write nothing before it is ended as hung; zero for ever
   */
  public record Jobs(
      List<String> launcher,
      List<String> common,
      List<String> backends,
      List<String> sweep,
      List<String> bench,
      String sweepCases,
      String benchCases,
      int restarts,
      Duration silence) {}
}

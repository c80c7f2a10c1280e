package dev.ranksum.scenario.locate;

import dev.ranksum.data.RanksumException;
import dev.ranksum.report.OutputFiles;
import dev.ranksum.report.ResultFile;
import dev.ranksum.report.ResultJson;
import dev.ranksum.scenario.locate.search.FleetNode;
import dev.ranksum.scenario.locate.search.JobOutcome;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * Every job of a search, which is all that it takes to go on with it.
 *
 * @param request the options and library settings, which a search that resumes it must repeat
 * @param jobsDirectory the name of the directory, beside this file, that has the jobs' own files
 */
record SearchFile(
    int format,
    boolean finished,
    List<String> request,
    long seed,
    String jobsDirectory,
    List<FleetNode> nodes,
    List<JobOutcome> jobs) {
  static final int FORMAT = 1;
  static final String NAME = "search.json";

  SearchFile {
    Objects.requireNonNull(jobsDirectory, "it names no directory of jobs");
    int round = 1;
    for (JobOutcome job : jobs) {
      if (job.round() < round
          || job.nodes().stream().anyMatch(node -> node < 0 || node >= nodes.size())) {
        throw new IllegalArgumentException(
            "a job is out of order, or on a node that is not listed");
      }
      round = job.round();
    }
  }

  /** The search that was stopped in this directory, if one was. Another request is refused. */
  static Optional<SearchFile> unfinished(
      Path directory, List<String> request, List<FleetNode> nodes) {
    Path file = directory.resolve(NAME);
    if (!Files.exists(file)) {
      return Optional.empty();
    }
    SearchFile earlier = ResultFile.readVersioned(file, SearchFile.class, FORMAT);
    if (earlier.finished()) {
      return Optional.empty();
    }
    String other =
        !earlier.nodes().equals(nodes)
            ? "other nodes or ranks"
            : earlier.request().equals(request)
                ? ""
                : "'" + String.join(" ", earlier.request()) + "'";
    if (!other.isEmpty()) {
      throw RanksumException.badInput(
          "cannot resume the search in %s: it had %s. Leave --resume out to start afresh"
              .formatted(directory, other));
    }
    return Optional.of(earlier);
  }

  void write(Path directory, List<JobOutcome> soFar, boolean over) {
    SearchFile now = new SearchFile(FORMAT, over, request, seed, jobsDirectory, nodes, soFar);
    OutputFiles.replace(directory.resolve(NAME), out -> ResultJson.MAPPER.writeValue(out, now));
  }
}

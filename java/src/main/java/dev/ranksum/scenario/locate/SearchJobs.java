package dev.ranksum.scenario.locate;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Status;
import dev.ranksum.report.Environment;
import dev.ranksum.report.LibrarySettings;
import dev.ranksum.report.OutputFiles;
import dev.ranksum.report.ReportFormat;
import dev.ranksum.report.ResultFile;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.Secrets;
import dev.ranksum.report.Words;
import dev.ranksum.scenario.jobs.ChildJob;
import dev.ranksum.scenario.jobs.StopRequest;
import dev.ranksum.scenario.locate.search.JobOutcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Starts the search's jobs, each in a directory of its own. */
record SearchJobs(LocateOptions options, long seed, Path root) {
  /** Not result.json, which reports would take for a run that stands by itself. */
  private static final String RESULT = "job.json";

  /** Linux takes 128 KiB in one variable. With no names, ranks use their host's. */
  private static final int LONGEST_NAMES = 100_000;

  EndedJob run(int round, List<Integer> nodes, StopRequest stop) {
    Path directory = directory(round, nodes);
    OutputFiles.createDirectories(directory);
    List<String> command = command(nodes, directory);
    command.addAll(List.of("--out", directory.toString()));
    ChildJob child = ChildJob.run(command, directory, options.silence(), stop);
    return new EndedJob(options.fleet(), round, nodes, child, takeResult(directory));
  }

  private static @Nullable RunResult takeResult(Path directory) {
    RunResult result;
    try {
      result = ResultFile.read(directory);
    } catch (RanksumException _) {
      return null; // A bad node may write none, or half of one.
    }
    try {
      ResultFile.write(result, directory.resolve(RESULT));
      Files.delete(directory.resolve(ResultFile.NAME));
      if (result.status() == Status.PASS) {
        Files.deleteIfExists(ReportFormat.HTML.in(directory));
      }
      return result;
    } catch (IOException e) {
      throw OutputFiles.cannotWrite(directory, e);
    }
  }

  Path directory(JobOutcome job) {
    return directory(job.round(), job.nodes());
  }

  /** A node is in one job of a round, so its name tells that job from the others. */
  private Path directory(int round, List<Integer> nodes) {
    return root.resolve("round-" + round).resolve(options.fleet().name(nodes.getFirst()));
  }

  String reproducer(JobOutcome job) {
    List<String> words = command(job.nodes(), directory(job));
    LibrarySettings.of(Environment.builder().variables(System.getenv()).build())
        .forEach((name, value) -> words.add(1, name + "=" + value));
    return Words.command(words.stream().map(Secrets::masked).toList());
  }

  private List<String> command(List<Integer> nodes, Path directory) {
    Fleet fleet = options.fleet();
    String all = nodes.stream().map(fleet::name).collect(Collectors.joining(","));
    String names = all.length() > LONGEST_NAMES ? "" : all;
    // launch/parts/node.sh gives each rank its RANKSUM_NODE from these.
    List<String> words = new ArrayList<>(List.of("env"));
    if (fleet.isOneMachine()) {
      words.add("RANKSUM_SPLIT_NODES=" + names);
      words.addAll(options.launcher().words(nodes.size() * fleet.nodes().getFirst().ranks(), null));
    } else {
      words.add("RANKSUM_HOSTS=" + names);
      words.addAll(
          options.launcher().words(nodes.stream().map(fleet.hosts()::get).toList(), directory));
    }
    words.addAll(options.job());
    words.addAll(List.of("--nodes", "" + nodes.size(), "--seed", "" + seed));
    return words;
  }
}

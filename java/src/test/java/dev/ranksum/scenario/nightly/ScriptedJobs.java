package dev.ranksum.scenario.nightly;

import dev.ranksum.harness.Scratch;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.OutputFiles;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.Samples;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Stands in for the launcher: each launch of a command does what the test has queued for it. */
final class ScriptedJobs {
  static final String FINISH = "touch \"$out/sweep-finished\"; exit ";
  private static final String LAUNCHER =
      """
      command=$1 words=$*
      while [[ $1 != --out ]]; do shift; done
      out=$2
      cd "${0%/*}"
      echo $command >>launches
      act=$command-$(grep -c $command launches)
      [[ -d $act ]] || act=$command
      cp $act/result.json "$out"
      source $act/then
      """;

  private final Path script = Scratch.file("launcher", LAUNCHER);
  private final Map<String, Integer> queued = new HashMap<>();

  /** Unless told otherwise, every job passes, and bench takes 10 microseconds. */
  ScriptedJobs() {
    for (String command : List.of("doctor", "sweep", "bench")) {
      act(command, run(command, Samples.timed("ll", 8, 10)), FINISH + 0);
    }
  }

  static RunResult run(String command, CaseResult... cases) {
    return Samples.run(command, Instant.now().toString(), cases);
  }

  /** The command's next launch, counted from its first, writes this and then runs shell code. */
  void next(RunResult result, String then) {
    act(result.command() + "-" + queued.merge(result.command(), 1, Integer::sum), result, then);
  }

  /** The next launch of bench passes, in this time. */
  void nextBench(double micros) {
    next(run("bench", Samples.timed("ll", 8, micros)), FINISH + 0);
  }

  private void act(String name, RunResult result, String then) {
    Path directory = Samples.save(result, script.resolveSibling(name));
    OutputFiles.replace(directory.resolve("then"), out -> out.write(then));
  }

  List<String> launcher() {
    return List.of("bash", script.toString());
  }

  List<String> launches() {
    return Samples.text(script.resolveSibling("launches")).lines().toList();
  }

  /** Whether a job's shell code has made this file. */
  boolean touched(String name) {
    return Files.exists(script.resolveSibling(name));
  }
}

package dev.ranksum.cli;

import dev.ranksum.data.RanksumException;
import dev.ranksum.job.LaunchVariables;
import dev.ranksum.scenario.jobs.JobLauncher;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParseResult;

/** The launcher's options, which it hands on to the commands that start their own jobs. */
final class ChildJobOptions {
  @Option(
      names = {"-np", "--np"},
      required = true,
      paramLabel = "N",
      description = "Ranks, on all hosts together.")
  int ranks;

  @Option(names = "--hostfile", paramLabel = "FILE", description = "The hosts.")
  @Nullable Path hostfile;

  @Option(names = "--mpirun-arg", paramLabel = "ARG", description = "For mpirun; may be repeated.")
  List<String> mpirunArguments = new ArrayList<>();

  JobLauncher launcher(String command) {
    if (LaunchVariables.ofThisProcess().hasCompany()) {
      throw RanksumException.badInput(
          command + " starts its own jobs, so run it once, not under mpirun or srun");
    }
    return JobLauncher.installed(mpirunArguments);
  }

  /** A job that writes nothing for some timeouts has outlived its own watchdog. Zero for none. */
  static Duration silence(Duration timeout, int timeouts, Duration shortest) {
    Duration silence = timeout.multipliedBy(timeouts);
    return silence.isZero() || silence.compareTo(shortest) > 0 ? silence : shortest;
  }

  /** The options of the mixin {@code common} that were typed, less those that are {@code own}. */
  static List<String> forwarded(ParseResult parsed, Set<String> own) {
    List<String> words = new ArrayList<>();
    CommandSpec mixin = Objects.requireNonNull(parsed.commandSpec().mixins().get("common"));
    for (OptionSpec option : mixin.options()) {
      if (parsed.hasMatchedOption(option.longestName()) && !own.contains(option.longestName())) {
        words.add(option.longestName());
        if (option.arity().max() > 0) {
          words.add(parsed.matchedOption(option.longestName()).originalStringValues().getLast());
        }
      }
    }
    return words;
  }
}

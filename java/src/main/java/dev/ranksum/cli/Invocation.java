package dev.ranksum.cli;

import dev.ranksum.collective.Backends;
import dev.ranksum.data.Choices;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Status;
import dev.ranksum.job.EndingRecorder;
import dev.ranksum.job.Exit;
import dev.ranksum.job.Job;
import dev.ranksum.job.JobSettings;
import dev.ranksum.job.LaunchVariables;
import dev.ranksum.scenario.Scenario;
import dev.ranksum.scenario.Settings;
import dev.ranksum.scenario.TypedOption;
import dev.ranksum.scenario.frame.ScenarioRunner;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.UnmatchedArgumentException;

/** One run of the command line, from its words to its exit code. */
final class Invocation {
  private final CommandLine root;
  private final LaunchVariables launcher = LaunchVariables.ofThisProcess();
  private boolean needsMpi = true;

  Invocation(CommandLine root) {
    this.root = root;
  }

  int run(String... arguments) {
    try {
      return execute(root.parseArgs(arguments), List.of(arguments));
    } catch (ParameterException e) {
      Object command = e.getCommandLine().getCommand();
      needsMpi = command instanceof JobCommand || command instanceof Main;
      return refuse(explain(e));
    } catch (RanksumException e) {
      return refuse(e);
    } catch (Throwable e) {
      // Left to the JVM, this would be exit code 1, which means a wrong result.
      Exit.print(Exit.describe(e));
      return Status.ERROR.exitCode();
    }
  }

  private int execute(ParseResult parsed, List<String> arguments) throws Exception {
    ParseResult last = parsed;
    while (last.hasSubcommand()) {
      last = last.subcommand();
    }
    CommandLine line = last.commandSpec().commandLine();
    if (asksForHelp(parsed)) {
      return launcher.process() == 0 ? CommandLine.executeHelpRequest(parsed) : 0;
    }
    if (line.getCommand() instanceof JobCommand command) {
      Settings settings =
          command.common.settings(
              line.getCommandName(),
              arguments,
              typed(last),
              given(last),
              command.ranksPerProcess());
      Backends.parseList(command.common.backend);
      List<Scenario> scenarios =
          Stream.generate(command::scenario).limit(settings.job().ranksPerProcess()).toList();
      return ScenarioRunner.run(settings, scenarios);
    }
    if (line.getCommand() instanceof Callable<?> command) {
      needsMpi = false;
      return (Integer) command.call();
    }
    throw new ParameterException(
        line, "name a command: " + String.join(", ", line.getSubcommands().keySet()));
  }

  private static boolean asksForHelp(ParseResult parsed) {
    return parsed.asCommandLineList().stream()
        .anyMatch(
            line ->
                line.isUsageHelpRequested()
                    || line.isVersionHelpRequested()
                    || line.getCommandSpec().helpCommand());
  }

  /** The command and its options, whatever order and names they were typed in. */
  private static List<String> given(ParseResult parsed) {
    List<String> words = new ArrayList<>(List.of(parsed.commandSpec().name()));
    parsed.matchedOptionsSet().stream()
        .map(option -> (option.longestName() + " " + valueOf(option)).strip())
        .sorted()
        .forEach(words::add);
    parsed.matchedPositionalsSet().forEach(each -> words.addAll(each.originalStringValues()));
    return words;
  }

  private static List<TypedOption> typed(ParseResult parsed) {
    CommandSpec common = parsed.commandSpec().mixins().get("common");
    return parsed.matchedOptionsSet().stream()
        .map(
            option ->
                new TypedOption(
                    List.of(option.names()),
                    wordsOf(option),
                    common != null && common.findOption(option.longestName()) != null))
        .toList();
  }

  private static List<String> wordsOf(OptionSpec option) {
    String name = option.longestName();
    return option.arity().max() == 0
        ? List.of(name)
        : option.originalStringValues().stream()
            .flatMap(
                value ->
                    option.arity().min() == 0 || value.startsWith("-")
                        ? Stream.of(name + "=" + value)
                        : Stream.of(name, value))
            .toList();
  }

  private static String valueOf(OptionSpec option) {
    return String.join(" ", option.originalStringValues());
  }

  private static RanksumException explain(ParameterException e) {
    CommandLine line = e.getCommandLine();
    String cause = String.valueOf(e.getMessage());
    for (Throwable inner = e.getCause(); inner != null; inner = inner.getCause()) {
      if (inner instanceof RanksumException known) {
        cause = (e.getArgSpec() instanceof OptionSpec o ? o.longestName() + ": " : "");
        cause += known.getMessage();
      }
    }
    if (e instanceof UnmatchedArgumentException unknown && !unknown.getUnmatched().isEmpty()) {
      String word = unknown.getUnmatched().getFirst();
      if (word.startsWith("-")) {
        cause = "unknown option '" + word + "'" + suggestion(word, line);
      } else if (!line.getSubcommands().isEmpty()) {
        return Choices.unknown("command", word, List.copyOf(line.getSubcommands().keySet()));
      } else {
        cause = "unexpected argument '" + word + "'";
      }
    }
    return RanksumException.badInput(
        "%s. See `%s --help`".formatted(cause, line.getCommandSpec().qualifiedName()));
  }

  /** Only long names are suggested, since every short one is near every other. */
  private static String suggestion(String option, CommandLine line) {
    List<String> names =
        line.getCommandSpec().optionsMap().keySet().stream()
            .filter(name -> name.startsWith("--"))
            .toList();
    return Choices.nearest(option.replaceFirst("=.*", ""), names)
        .map(name -> " (did you mean " + name + "?)")
        .orElse("");
  }

  /** In a job of several processes, they meet so that the problem is told once. */
  private int refuse(RanksumException problem) {
    if (needsMpi && launcher.hasCompany()) {
      Duration timeout = Duration.ofSeconds(JobSettings.DEFAULT_TIMEOUT_SECONDS);
      throw Job.refuse(JobSettings.withTimeout(timeout), EndingRecorder.NONE, problem);
    }
    Exit.print(problem.getMessage());
    return problem.kind().exitCode();
  }
}

package dev.ranksum.cli;

import dev.ranksum.job.Exit;
import dev.ranksum.scenario.frame.ScenarioRunner;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ScopeType;

/** The command line's entry point. */
@Command(
    name = "ranksum",
    scope = ScopeType.INHERIT,
    mixinStandardHelpOptions = true,
    versionProvider = Main.Version.class,
    sortOptions = false,
    abbreviateSynopsis = true,
    description = "Tests all-reduce: is it right, how fast is it, and whose fault is it?",
    footerHeading = "%nExamples:%n",
    footer = {
      "  ranksum -np 8 check                      # the launcher calls mpirun",
      "  ranksum -np 16 --hostfile hosts sweep    # --mpirun-arg ARG passes a word on to it",
      "  mpirun -np 8 ranksum bench -b 8 -e 128M -f 2",
      "  srun --mpi=pmix ranksum doctor",
      "  ranksum help sweep",
      "",
      "Exit codes: 0 pass, 1 wrong result, 2 bad option or file, 3 error, 4 hang, 5 slow."
    })
public final class Main {
  private static final int HELP_WIDTH = 100;
  private static final int HELP_OPTION_WIDTH = 28;

  /** In the order of the help. */
  private static final Class<?>[] COMMANDS = {
    // One command a line.
    CheckCommand.class,
    SweepCommand.class,
    SelftestCommand.class,
    BenchCommand.class,
    TokensCommand.class,
    LayerCommand.class,
    MemoryCommand.class,
    PlanCommand.class,
    DoctorCommand.class,
    LocateCommand.class,
    NightlyCommand.class,
    ReportCommand.class,
    CompareCommand.class,
    StarterCommand.class,
    JUnitCommand.class,
    CompletionCommand.class,
  };

  private Main() {}

  public static void main(String[] arguments) {
    int exitCode = new Invocation(commandLine(arguments)).run(arguments);
    System.out.flush();
    Exit.tellLauncher(exitCode);
    System.exit(exitCode);
  }

  /** Every command, for the help and for completion. */
  public static CommandLine commandLine() {
    return commandLine(List.of(COMMANDS));
  }

  /** Reading a command's annotations takes time on every rank, so only the named one is read. */
  private static CommandLine commandLine(String[] arguments) {
    List<Class<?>> named =
        Arrays.stream(COMMANDS)
            .filter(command -> arguments.length > 0 && nameOf(command).equals(arguments[0]))
            .toList();
    return named.isEmpty() ? commandLine() : commandLine(named);
  }

  static CommandLine commandLine(List<Class<?>> commands) {
    CommandLine line = new CommandLine(new Main());
    commands.forEach(line::addSubcommand);
    return lenient(line.addSubcommand(new CommandLine.HelpCommand()))
        .setExpandAtFiles(false)
        .setUsageHelpWidth(HELP_WIDTH)
        .setUsageHelpLongOptionsMaxWidth(HELP_OPTION_WIDTH);
  }

  /** Takes the last of a repeated option, and names in any case. */
  static CommandLine lenient(CommandLine line) {
    return line.setOverwrittenOptionsAllowed(true).setCaseInsensitiveEnumValuesAllowed(true);
  }

  private static String nameOf(Class<?> command) {
    return Objects.requireNonNull(command.getAnnotation(Command.class)).name();
  }

  static final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"ranksum " + ScenarioRunner.version()};
    }
  }
}

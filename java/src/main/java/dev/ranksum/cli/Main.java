package dev.ranksum.cli;

import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ScopeType;

/** The command line's entry point. */
@Command(
    name = "ranksum",
    scope = ScopeType.INHERIT,
    mixinStandardHelpOptions = true,
    description = "Tests all-reduce: is it right, how fast is it, and whose fault is it?")
public final class Main {
  /** In the order of the help. */
  private static final Class<?>[] COMMANDS = {
    // One command a line.
  };

  private Main() {}

  public static void main(String[] arguments) {
    CommandLine line = new CommandLine(new Main());
    for (Class<?> command : COMMANDS) {
      line.addSubcommand(command);
    }
    System.exit(line.execute(arguments));
  }
}

package dev.ranksum.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.harness.Installation;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

class HelpTest {
  static Stream<String> commands() {
    return withDescendants(Main.commandLine()).map(line -> line.getCommandSpec().qualifiedName());
  }

  private static Stream<CommandLine> withDescendants(CommandLine line) {
    return Stream.concat(
        Stream.of(line),
        line.getSubcommands().values().stream()
            .filter(child -> !child.getCommandSpec().helpCommand())
            .flatMap(HelpTest::withDescendants));
  }

  @ParameterizedTest
  @MethodSource("commands")
  void everyCommandHasAnExampleThatParses(String command) {
    Object own =
        withDescendants(Main.commandLine())
            .filter(line -> line.getCommandSpec().qualifiedName().equals(command))
            .findFirst()
            .orElseThrow()
            .getCommand();
    // From the annotation, because a command with no footer inherits its parent's.
    List<String> examples =
        Arrays.stream(own.getClass().getAnnotation(Command.class).footer())
            .filter(line -> line.contains("ranksum "))
            .map(HelpTest::asTheJvmSeesIt)
            .toList();

    assertThat(examples).anyMatch(example -> ("ranksum " + example).startsWith(command));
    examples.forEach(example -> Main.commandLine().parseArgs(example.split(" +", -1)));
  }

  private static String asTheJvmSeesIt(String example) {
    return example
        .replaceFirst(".*?ranksum ", "")
        .replaceFirst("( [#>|]|\\)).*", "")
        .replaceFirst("^-np (\\S+) (nightly|locate)", "$2 --np=$1")
        .replaceAll("(?<!-)(-np|--hostfile) \\S+ ", "")
        .strip();
  }

  @Test
  void theDocsListEveryCommandAndCommonOption() throws IOException {
    String page = Files.readString(Installation.home().resolve("docs/commands.md"));

    assertThat(Main.commandLine().getSubcommands().keySet())
        .filteredOn(name -> !name.equals("help"))
        .allMatch(name -> page.contains("`" + name));
    assertThat(CommandSpec.forAnnotatedObject(new CommonOptions()).options())
        .map(OptionSpec::longestName)
        .allMatch(page::contains);
  }
}

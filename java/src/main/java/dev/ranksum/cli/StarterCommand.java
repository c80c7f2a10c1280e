package dev.ranksum.cli;

import static java.nio.file.StandardOpenOption.CREATE_NEW;

import dev.ranksum.data.Choices;
import dev.ranksum.data.RanksumException;
import dev.ranksum.report.Words;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/**
 * Each language is one file, examples/starter.SUFFIX. The line of its header that names it is the
 * command that runs it.
 */
@Command(
    name = "starter",
    description = "Write a working adapter, in which to put your own kernel.",
    footerHeading = "%nExample:%n",
    footer = "  ranksum starter mine.py")
final class StarterCommand implements Callable<Integer> {
  private static final String STEM = "starter";

  @Parameters(paramLabel = "FILE", description = "A new file. Its suffix chooses the language.")
  Path file;

  @Override
  public Integer call() throws IOException {
    Path examples = Path.of(System.getProperty("ranksum.home", "."), "examples");
    String suffix = String.valueOf(file.getFileName()).replaceFirst(".*\\.", ".");
    String starter = STEM + Choices.pick("suffix", suffix, suffixesIn(examples), known -> known);
    String text = Files.readString(examples.resolve(starter));
    try {
      Files.writeString(file, text, CREATE_NEW);
    } catch (FileAlreadyExistsException _) {
      throw RanksumException.badInput(file + " exists already. Give another name");
    } catch (NoSuchFileException _) {
      throw RanksumException.badInput("cannot write " + file + ": there is no such directory");
    } catch (IOException e) {
      throw RanksumException.badInput("cannot write " + file + ": " + e);
    }
    String command = text.lines().filter(line -> line.contains(starter)).findFirst().orElseThrow();
    System.out.printf(
        "Wrote %s. Try it as it is, then put your kernel in:%n  %s%n",
        file,
        command
            .substring(command.indexOf("ranksum "))
            .replace(starter, Words.quoted(file.toString())));
    return 0;
  }

  private static List<String> suffixesIn(Path examples) throws IOException {
    try (Stream<Path> files = Files.list(examples)) {
      return files
          .map(example -> example.getFileName().toString())
          .filter(name -> name.startsWith(STEM + "."))
          .map(name -> name.substring(STEM.length()))
          .sorted()
          .toList();
    }
  }
}

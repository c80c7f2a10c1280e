package dev.ranksum.cli;

import java.io.File;
import java.util.concurrent.Callable;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.OptionSpec;

@Command(
    name = "generate-completion",
    description = "Print the script that completes commands and options in bash.",
    footerHeading = "%nExample:%n",
    footer = "  source <(ranksum generate-completion)")
final class CompletionCommand implements Callable<Integer> {
  @Override
  public Integer call() {
    CommandLine line = Main.commandLine();
    // The launcher takes these before Java starts, so no command declares them.
    line.getCommandSpec()
        .addOption(OptionSpec.builder("-np").type(int.class).paramLabel("N").build())
        .addOption(OptionSpec.builder("--hostfile").type(File.class).paramLabel("FILE").build())
        .addOption(OptionSpec.builder("--mpirun-arg").type(String.class).paramLabel("ARG").build());
    // A profile, a plan or nccl:PATH may be a file, so bash offers files where nothing else fits.
    System.out.print(
        AutoComplete.bash("ranksum", line).replace("compopt +o default", "compopt -o default"));
    return 0;
  }
}

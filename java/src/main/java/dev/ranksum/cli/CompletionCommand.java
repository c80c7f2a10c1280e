package dev.ranksum.cli;

import dev.ranksum.call.Collective;
import dev.ranksum.call.Collectives;
import dev.ranksum.collective.ll.LlAlgorithm;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.Devices;
import dev.ranksum.scenario.bench.Mode;
import dev.ranksum.scenario.selftest.Selftest;
import dev.ranksum.scenario.sweep.matrix.ProfileFile;
import java.io.File;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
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

    line.getSubcommands().values().forEach(command -> offerValues(command.getCommandSpec()));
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

  private static void offerValues(CommandSpec command) {
    for (OptionSpec option : List.copyOf(command.options())) {
      List<String> values = valuesOf(option.longestName(), command).toList();
      if (!values.isEmpty()) {
        command.remove(option).addOption(option.toBuilder().completionCandidates(values).build());
      }
    }
  }

  private static Stream<String> valuesOf(String option, CommandSpec command) {
    return switch (option) {
      case "--device" -> Devices.CHOICES.stream();
      case "--algorithm" -> Stream.of(LlAlgorithm.values()).map(LlAlgorithm::label);
      case "--collective" -> Collectives.all().stream().map(Collective::label);
      // tokens and layer, which have no --op, take only some types.
      case String name when name.equals("--datatype") && command.findOption("--op") != null ->
          Stream.of(ElementType.values()).map(ElementType::label);
      case "--op" -> Stream.of(ReduceOp.values()).map(ReduceOp::label);
      case "--mode" -> Stream.of(Mode.values()).map(Mode::label);
      case "--profile" -> ProfileFile.builtInNames().stream();
      case "--fault" -> Selftest.faultNames().stream();
      default -> Stream.empty();
    };
  }
}

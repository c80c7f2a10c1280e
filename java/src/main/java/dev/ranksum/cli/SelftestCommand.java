package dev.ranksum.cli;

import dev.ranksum.scenario.Scenario;
import dev.ranksum.scenario.selftest.Selftest;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "selftest",
    description = "Plant faults in a correct back end, and show that the sweep names each.",
    footer = {"  ranksum -np 3 selftest", "  ranksum -np 2 selftest --fault torn-line"})
final class SelftestCommand extends JobCommand {
  @Option(
      names = "--fault",
      paramLabel = "NAME",
      split = ",",
      description = "Plant only these faults (default: all).")
  List<String> faults = new ArrayList<>();

  @Override
  Scenario scenario() {
    return new Selftest(faults);
  }
}

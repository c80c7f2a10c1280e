package dev.ranksum.cli;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.scenario.Scenario;
import dev.ranksum.scenario.check.Check;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "check",
    description = "Run one call of each pattern, and judge it on every rank.",
    footer = {
      "  ranksum -np 8 check                      # 2,097,152 floats, summed",
      "  ranksum -np 3 check --backend ll,nccl -d bfloat16 -o max --count 1001"
    })
final class CheckCommand extends JobCommand {
  private static final long DEFAULT_COUNT = 2_097_152;

  @Mixin CaseOptions selection = new CaseOptions();
  @Mixin CollectiveOptions calling = new CollectiveOptions();

  @Option(names = "--in-place", description = "Reduce into the input buffer.")
  boolean inPlace;

  @Option(
      names = "--time-judging",
      description = "Also time ranksum's own judging against a device copy of the same bytes.")
  boolean timeJudging;

  @Override
  Scenario scenario() {
    long count = selection.boundedCount().orElse(DEFAULT_COUNT);
    if (timeJudging && (inPlace || count == 0 || calling.collective != null)) {
      throw RanksumException.badInput(
          "--time-judging copies the input to the output, so it cannot go with --in-place,"
              + " --collective or --count 0");
    }
    boolean askedByName =
        Stream.of(selection.type, selection.op, calling.collective).noneMatch(CaseOptions::isAll);
    return new Check(
        calling.collectives(),
        calling.roots(List.of(0)),
        selection.types(List.of(ElementType.FLOAT)),
        selection.ops(List.of(ReduceOp.SUM)),
        count,
        selection.count == null,
        inPlace,
        askedByName,
        timeJudging);
  }
}

package dev.ranksum.cli;

import dev.ranksum.data.ElementType;
import dev.ranksum.device.Blas;
import dev.ranksum.scenario.Scenario;
import dev.ranksum.scenario.layer.Layer;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "layer",
    description = "Time a row-parallel linear layer, and the share of its all-reduce.",
    footer = {
      "  ranksum -np 8 layer --backend ll,nccl",
      "  ranksum -np 4 layer --hidden 4096 --inner 14336 --tokens 1,32,2048 -d half"
    })
final class LayerCommand extends JobCommand {
  private static final int LARGEST_SIZE = 1 << 20;
  private static final int MOST_PASSES = 100_000;

  @Option(
      names = "--tokens",
      paramLabel = "N",
      split = ",",
      description = "Token counts (default 1,4,16,64, and on a GPU 256,1024,4096,8192,16384 too).")
  @Nullable List<Integer> tokens;

  @Option(
      names = "--hidden",
      paramLabel = "N",
      description = "The width of the output (default 5120; 128 on host).")
  @Nullable Integer hidden;

  @Option(
      names = "--inner",
      paramLabel = "N",
      description = "The width of the input, which the ranks split (default 4 x hidden).")
  @Nullable Integer inner;

  @Option(
      names = {"-d", "--datatype"},
      paramLabel = "TYPE",
      description = "bfloat16 (default), half or float.")
  String type = "bfloat16";

  @Option(
      names = {"-w", "--warmup_iters"},
      paramLabel = "N",
      description = "Untimed passes at each token count (default 3).")
  int warmUps = 3;

  @Option(
      names = {"-n", "--iters"},
      paramLabel = "N",
      description = "Timed passes at each token count (default 20).")
  int timedPasses = 20;

  @Override
  Scenario scenario() {
    return new Layer(
        tokens == null
            ? null
            : tokens.stream().map(count -> size("--tokens", count)).distinct().sorted().toList(),
        inner == null ? null : size("--inner", inner),
        hidden == null ? null : size("--hidden", hidden),
        Blas.requireType(ElementType.parse(type)),
        Bounds.within("-w", warmUps, 0, MOST_PASSES),
        Bounds.within("-n", timedPasses, 1, MOST_PASSES));
  }

  private static int size(String option, int value) {
    return Bounds.within(option, value, 1, LARGEST_SIZE);
  }
}

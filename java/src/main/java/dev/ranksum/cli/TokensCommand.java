package dev.ranksum.cli;

import dev.ranksum.data.ElementType;
import dev.ranksum.scenario.Scenario;
import dev.ranksum.scenario.tokens.Model;
import dev.ranksum.scenario.tokens.ModelConfig;
import dev.ranksum.scenario.tokens.Tokens;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "tokens",
    description = "Measure what all-reduce costs a tensor-parallel model.",
    footer = {
      "  ranksum -np 8 tokens --backend ll,nccl",
      "  ranksum -np 4 tokens --model config.json --tokens 1,32,2048"
    })
final class TokensCommand extends JobCommand {
  private static final int MOST_TOKENS = 1 << 24;
  private static final int LARGEST_HIDDEN = 1 << 24;
  private static final int MOST_LAYERS = 4096;
  private static final int MOST_PER_LAYER = 8;
  private static final int MOST_CALLS = 100_000;

  @Option(
      names = "--model",
      paramLabel = "config.json",
      description = "Take the hidden size, layers and type from a Hugging Face config.")
  @Nullable Path model;

  @Option(names = "--hidden", paramLabel = "N", description = "The hidden size (default 5120).")
  @Nullable Integer hidden;

  @Option(names = "--layers", paramLabel = "N", description = "Layers (default 64).")
  @Nullable Integer layers;

  @Option(
      names = "--all-reduces-per-layer",
      paramLabel = "N",
      description = "All-reduces in each layer (default 2, or as the model's kind has).")
  @Nullable Integer perLayer;

  @Option(
      names = {"-d", "--datatype"},
      paramLabel = "TYPE",
      description = "The activations' type (default bfloat16).")
  @Nullable String type;

  @Option(
      names = "--tokens",
      paramLabel = "N",
      split = ",",
      description = "Token counts; 1 is always timed (default 1,4,16,64,256,1024,4096,8192,16384).")
  List<Integer> tokens = List.of(1, 4, 16, 64, 256, 1024, 4096, 8192, 16384);

  @Option(
      names = {"-w", "--warmup_iters"},
      paramLabel = "N",
      description = "Untimed calls at each size (default 10).")
  int warmUps = 10;

  @Option(
      names = {"-n", "--iters"},
      paramLabel = "N",
      description = "Timed calls at each size (default 50).")
  int timedCalls = 50;

  @Override
  Scenario scenario() {
    return new Tokens(
        shape(Optional.ofNullable(model).map(ModelConfig::read)),
        Stream.concat(Stream.of(1), tokens.stream())
            .map(count -> Bounds.within("--tokens", count, 1, MOST_TOKENS))
            .distinct()
            .sorted()
            .toList(),
        Bounds.within("-w", warmUps, 0, MOST_CALLS),
        Bounds.within("-n", timedCalls, 1, MOST_CALLS));
  }

  /** An option wins over the config, and the config over the default. */
  private Model shape(Optional<ModelConfig> config) {
    int width = hidden != null ? hidden : config.map(ModelConfig::hidden).orElse(5120);
    int depth = layers != null ? layers : config.map(ModelConfig::layers).orElse(64);
    int each =
        perLayer != null
            ? perLayer
            : config.map(ModelConfig::allReducesPerLayer).orElse(Model.USUAL_ALL_REDUCES);
    return new Model(
        Bounds.within(hidden != null ? "--hidden" : "the hidden size", width, 1, LARGEST_HIDDEN),
        Bounds.within(layers != null ? "--layers" : "the layer count", depth, 1, MOST_LAYERS),
        type != null
            ? ElementType.parse(type)
            : config.flatMap(ModelConfig::type).orElse(ElementType.BFLOAT16),
        Bounds.within("--all-reduces-per-layer", each, 1, MOST_PER_LAYER),
        config.map(ModelConfig::hasExperts).orElse(false));
  }
}

package dev.ranksum.scenario.tokens;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.JsonInput;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Sizes;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A Hugging Face {@code config.json}, or a {@code params.json}. Each value is judged only when it
 * is asked for.
 */
public final class ModelConfig {
  private static final int LARGEST_FILE = (int) (8 * Sizes.MIB);
  private static final List<String> TEXT_MODELS =
      List.of(
          "thinker_config",
          "text_config",
          "llm_config",
          "llm_cfg",
          "language_config",
          "language_model_config",
          "lm_config",
          "decoder",
          "decoder_config");
  private static final List<String> HIDDEN =
      List.of("hidden_size", "n_embd", "n_embed", "d_model", "dim", "model_dim", "emb_dim");

  /** Only a decoder's layers run for each output token. */
  private static final List<String> LAYERS =
      List.of(
          "num_decoder_layers",
          "decoder_layers",
          "num_hidden_layers",
          "n_layer",
          "n_layers",
          "num_layers",
          "num_transformer_layers",
          "num_blocks");

  /** These have an entry, or a letter, for each layer. */
  private static final List<String> LAYER_LISTS =
      List.of("layers_block_type", "layer_types", "block_configs", "hybrid_override_pattern");

  /** Families whose layer is a single mixer, or adds attention and feed-forward side by side. */
  private static final Set<String> ONE_SUM =
      Set.of(
          "nemotron_h",
          "mamba",
          "mamba2",
          "falcon_mamba",
          "falcon",
          "gpt_neox",
          "gptj",
          "codegen",
          "phi",
          "phi-msft",
          "cohere",
          "cohere2");

  private static final List<String> PARALLEL =
      List.of("parallel_attn", "use_parallel_residual", "parallel_block", "use_parallel_block");
  private static final List<String> EXPERTS =
      List.of(
          "num_experts",
          "num_local_experts",
          "n_routed_experts",
          "num_routed_experts",
          "moe_num_experts",
          "n_experts");
  private static final List<String> TYPE = List.of("dtype", "torch_dtype");
  private static final Map<String, ElementType> TYPES =
      Map.of(
          "bfloat16",
          ElementType.BFLOAT16,
          "float16",
          ElementType.HALF,
          "half",
          ElementType.HALF,
          "bf16",
          ElementType.BFLOAT16,
          "fp16",
          ElementType.HALF,
          "fp32",
          ElementType.FLOAT,
          "float32",
          ElementType.FLOAT,
          "float",
          ElementType.FLOAT,
          "float64",
          ElementType.DOUBLE);

  // Python writes Infinity and NaN, and state-space models' configs hold them.
  private static final JsonMapper JSON =
      JsonInput.edited().enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS).build();

  private final Path file;
  private final JsonNode textModel;

  /** The text model, and then the objects around it. */
  private final List<JsonNode> outwards = new ArrayList<>();

  private ModelConfig(Path file, JsonNode root) {
    this.file = file;
    for (JsonNode node = root; node != null; ) {
      outwards.addFirst(node);
      node =
          TEXT_MODELS.stream()
              .map(node::path)
              .filter(inner -> inner.isObject() && !inner.isEmpty())
              .findFirst()
              .orElse(null);
    }
    textModel = outwards.getFirst();
  }

  /** Reads the file, or the one in a model's directory. */
  public static ModelConfig read(Path path) {
    Path file =
        !Files.isDirectory(path)
            ? path
            : Stream.of("config.json", "params.json")
                .map(path::resolve)
                .filter(Files::exists)
                .findFirst()
                .orElse(path.resolve("config.json"));
    try (InputStream in = Files.newInputStream(file)) {
      byte[] bytes = in.readNBytes(LARGEST_FILE + 1);
      if (bytes.length > LARGEST_FILE) {
        throw bad(file, "is over " + Sizes.format(LARGEST_FILE) + ", too large for a config.json");
      }
      JsonNode root = JSON.readTree(bytes);
      if (!root.isObject()) {
        throw bad(file, "holds no JSON object");
      }
      return new ModelConfig(file, root);
    } catch (JsonProcessingException e) {
      throw bad(file, "is not JSON" + JsonInput.whereAndWhy(e));
    } catch (NoSuchFileException e) {
      throw bad(file, "does not exist");
    } catch (IOException e) {
      throw bad(file, "cannot be read: " + e);
    }
  }

  public int hidden() {
    // Beside a text model, a size at the top is a projector's or an encoder's.
    return positive(HIDDEN, "hidden size", "--hidden");
  }

  public int layers() {
    int listed =
        LAYER_LISTS.stream()
            .map(textModel::path)
            .mapToInt(list -> list.isTextual() ? list.asText().length() : list.size())
            .max()
            .orElse(0);
    return listed > 0 && LAYERS.stream().noneMatch(textModel::hasNonNull)
        ? listed
        : positive(LAYERS, "number of layers", "--layers");
  }

  /** The fewest that the model's kind of layer allows. */
  public int allReducesPerLayer() {
    if (outwards.stream().anyMatch(model -> model.path("is_encoder_decoder").asBoolean())) {
      return Model.USUAL_ALL_REDUCES + 1; // After attention to the encoder, too.
    }
    boolean oneMixer =
        textModel.hasNonNull("hybrid_override_pattern")
            || (textModel.has("ssm_cfg") && textModel.path("d_intermediate").asInt() == 0);
    boolean one =
        PARALLEL.stream()
            .filter(textModel::hasNonNull)
            .findFirst()
            .map(key -> textModel.get(key).asBoolean())
            .orElse(ONE_SUM.contains(textModel.path("model_type").asText()));
    return one || oneMixer || textModel.path("new_decoder_architecture").asBoolean()
        ? 1
        : Model.USUAL_ALL_REDUCES;
  }

  public boolean hasExperts() {
    return EXPERTS.stream()
            .flatMap(key -> textModel.findValues(key).stream())
            .anyMatch(count -> count.asInt() > 1 || count.path(0).asInt() > 1)
        || textModel.path("hybrid_override_pattern").asText().contains("E")
        || textModel
            .path("layers_block_type")
            .valueStream()
            .anyMatch(kind -> kind.asText().equals("moe"));
  }

  /** The type of the activations, if the file gives one. */
  public Optional<ElementType> type() {
    return outwards.stream()
        .flatMap(model -> TYPE.stream().filter(model::hasNonNull).map(model::get))
        .findFirst()
        .map(this::elementType);
  }

  private ElementType elementType(JsonNode name) {
    ElementType type =
        TYPES.get(name.asText().strip().toLowerCase(Locale.ROOT).replace("torch.", ""));
    if (type == null) {
      throw bad(file, "has the type " + name + ", which cannot be all-reduced. Pass one with -d");
    }
    return type;
  }

  private int positive(List<String> keys, String what, String option) {
    String key =
        keys.stream()
            .filter(textModel::hasNonNull)
            .findFirst()
            .orElseThrow(
                () ->
                    bad(
                        file,
                        "has no %s (%s, at the top or in text_config). Pass it with %s"
                            .formatted(what, String.join(", ", keys), option)));
    JsonNode value = textModel.get(key);
    if (!value.canConvertToExactIntegral() || !value.canConvertToInt() || value.intValue() < 1) {
      throw bad(file, "gives " + key + " as " + value + ", which is not a positive whole number");
    }
    return value.intValue();
  }

  private static RanksumException bad(Path file, String problem) {
    return RanksumException.badInput("the model config " + file + " " + problem);
  }
}

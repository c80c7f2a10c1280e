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
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A Hugging Face {@code config.json}. Each value is judged only when it is asked for. */
public final class ModelConfig {
  private static final int LARGEST_FILE = (int) (8 * Sizes.MIB);
  private static final List<String> TEXT_MODELS =
      List.of("text_config", "llm_config", "language_config");
  private static final List<String> HIDDEN = List.of("hidden_size", "n_embd", "n_embed", "d_model");
  private static final List<String> LAYERS =
      List.of("num_hidden_layers", "n_layer", "n_layers", "num_layers");
  private static final List<String> TYPE = List.of("dtype", "torch_dtype");
  private static final Map<String, ElementType> TYPES =
      Map.of(
          "bfloat16", ElementType.BFLOAT16,
          "float16", ElementType.HALF,
          "half", ElementType.HALF,
          "float32", ElementType.FLOAT,
          "float", ElementType.FLOAT,
          "float64", ElementType.DOUBLE);

  // Python writes Infinity and NaN, and state-space models' configs hold them.
  private static final JsonMapper JSON =
      JsonInput.edited().enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS).build();

  private final Path file;
  private final JsonNode root;
  private final JsonNode textModel;

  private ModelConfig(Path file, JsonNode root) {
    this.file = file;
    this.root = root;
    textModel =
        TEXT_MODELS.stream().map(root::path).filter(JsonNode::isObject).findFirst().orElse(root);
  }

  /** Reads the file, or the {@code config.json} in a model's directory. */
  public static ModelConfig read(Path path) {
    Path file = Files.isDirectory(path) ? path.resolve("config.json") : path;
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
    return positive(LAYERS, "number of layers", "--layers");
  }

  /** The type of the activations, if the file gives one. */
  public Optional<ElementType> type() {
    return Stream.of(textModel, root)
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

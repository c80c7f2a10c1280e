package dev.ranksum.scenario.tokens;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.report.Samples;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ModelConfigTest {
  @TempDir Path directory;

  private Model read(String text) throws IOException {
    Files.writeString(directory.resolve("config.json"), text.replace('\'', '"'));
    return shape(directory);
  }

  private static Model shape(Path path) {
    ModelConfig config = ModelConfig.read(path);
    return new Model(
        config.hidden(),
        config.layers(),
        config.type().orElse(ElementType.INT8),
        config.allReducesPerLayer(),
        config.hasExperts());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "// Llama\n{'hidden_size': 4096, 'num_hidden_layers': 32, 'dtype': 'float16',}",
        "{'hidden_size': 4096, 'num_hidden_layers': 32, 'torch_dtype': 'float16'}",
        "\uFEFF{'n_embd': 4096.0,\r\n'n_layer': 32, 'dtype': 'torch.float16', 'limit': Infinity}",
        "{'hidden_size': 2048, 'torch_dtype': 'float16', 'vision_config': {'hidden_size': 1152},"
            + " 'text_config': {'hidden_size': 4096, 'num_hidden_layers': 32, 'dtype': null}}",
        "{'dtype': 'float32', 'llm_config': {'d_model': 4096, 'n_layers': 32, 'dtype': 'float16'}}"
      })
  void readsTheTextModel(String text) throws IOException {
    assertThat(read(text)).isEqualTo(new Model(4096, 32, ElementType.HALF, 2, false));
  }

  @ParameterizedTest
  @CsvSource({
    "one-mixer-per-layer, BFLOAT16, 1, false",
    "parallel-attention, BFLOAT16, 1, false",
    "layers-as-list, BFLOAT16, 1, true",
    "thinker-nested, BFLOAT16, 2, false",
    "params-dim, INT8, 2, false"
  })
  void readsShapesFromTheField(String name, ElementType type, int perLayer, boolean experts) {
    assertThat(shape(Samples.stored("models/config-" + name + ".json")))
        .isEqualTo(new Model(64, 4, type, perLayer, experts));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'n_layer': 4, 'model_type': 'gptj'                                     | 4  | false
          'n_layer': 4, 'model_type': 'gpt_neox', 'use_parallel_residual': false | 8  | false
          'n_layer': 4, 'model_type': 'falcon', 'parallel_attn': false           | 8  | false
          'n_layer': 4, 'ssm_cfg': {}                                            | 4  | false
          'hybrid_override_pattern': 'ME*E'                                      | 4  | true
          'model_type': 'jamba', 'layers_block_type': ['mamba', 'attention']     | 4  | false
          'num_layers': 9, 'num_decoder_layers': 4, 'is_encoder_decoder': true   | 12 | false
          'n_layers': 4, 'ffn_config': {'moe_num_experts': 16}                   | 8  | true
          'n_layers': 4, 'n_routed_experts': 256                                 | 8  | true
          'n_layers': 4, 'num_experts': 1                                        | 8  | false
          """)
  void countsTheCallsOfEachKindOfLayer(String fields, int calls, boolean experts)
      throws IOException {
    Files.writeString(
        directory.resolve("params.json"), ("{'dim': 8, " + fields + "}").replace('\'', '"'));

    assertThat(shape(directory).callsPerToken()).isEqualTo(calls);
    assertThat(shape(directory).experts()).isEqualTo(experts);
  }

  @Test
  void readsWhatPowerShellSaved() throws IOException {
    Path file = directory.resolve("wide.json");
    Files.writeString(file, "\uFEFF{\"hidden_size\": 64}", StandardCharsets.UTF_16LE);
    assertThat(ModelConfig.read(file).hidden()).isEqualTo(64);
    assertThat(ModelConfig.read(file).type()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {'num_hidden_layers': 2, 'vision_config': {'hidden_size': 8}} | has no hidden size
          {'hidden_size': 8, 'text_config': {'num_hidden_layers': 2}}   | has no hidden size
          {'hidden_size': 8}                                            | Pass it with --layers
          {'hidden_size': 0}                                            | not a positive whole
          {'hidden_size': 8.5}                                          | not a positive whole
          {'hidden_size': 'big'}                                        | not a positive whole
          {'hidden_size': 99999999999}                                  | not a positive whole
          {'hidden_size': 8, 'n_layer': 2, 'dtype': 'float8_e4m3fn'}    | Pass one with -d
          {'hidden_size': 8,                                            | is not JSON at line 1
          {'hidden_size': 8; 'n_layer': 2}                              | Unexpected character ';'
          [1]                                                           | holds no JSON object
          ``                                                            | holds no JSON object
          """)
  void refusesWithTheFileAndTheCause(String text, String cause) {
    assertThatThrownBy(() -> read(text))
        .isInstanceOf(RanksumException.class)
        .hasMessageContainingAll("config.json", cause);
  }

  @Test
  void refusesAFileOfWeights() {
    assertThatThrownBy(() -> read(" ".repeat(9 << 20))).hasMessageContaining("is over 8 MiB");
  }
}

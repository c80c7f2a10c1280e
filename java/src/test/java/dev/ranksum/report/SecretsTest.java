package dev.ranksum.report;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SecretsTest {
  private static Map<String, String> recorded(String name, String value) {
    return Environment.builder().variables(Map.of(name, value)).build().variables();
  }

  @ParameterizedTest
  @CsvSource({
    "NCCL_API_TOKEN, made-up",
    "NCCL_secret, made-up",
    "MSCCLPP_PASSWORD, made-up",
    "NCCL_PLUGIN_KEY, made-up",
    "NCCL_APIKEY, made-up",
    "FI_AUTH, made-up",
    "NCCL_TELEMETRY, https://me:made-up@example.invalid/",
    "NCCL_TELEMETRY, https://example.invalid/?token=made-up",
    "NCCL_EXTRA, hf_madeupmadeupmadeup",
    "HOME, /home/someone"
  })
  void isNotRecorded(String name, String value) {
    assertThat(recorded(name, value)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "NCCL_DEBUG, INFO",
    "NCCL_IB_PKEY, 1",
    "NCCL_IB_HCA, =mlx5_0:1",
    "NCCL_COMM_ID, node-a:5000",
    "MSCCLPP_BYPASS, 1"
  })
  void isRecorded(String name, String value) {
    assertThat(recorded(name, value)).containsExactly(Map.entry(name, value));
  }

  @Test
  void aCommandLineLosesOnlyItsSecretValues() {
    List<String> words =
        List.of("--mpirun-arg", "HF_TOKEN=made-up", "NCCL_DEBUG=INFO", "type=float");

    assertThat(Environment.builder().commandLine(words).build().commandLine())
        .containsExactly("--mpirun-arg", "HF_TOKEN=...", "NCCL_DEBUG=INFO", "type=float");
  }
}

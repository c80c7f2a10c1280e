package dev.ranksum.scenario.tokens;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Outcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TokensIT {
  @Test
  void timesAModelsActivationsAndItsFloor(@TempDir Path directory) throws IOException {
    Files.writeString(
        directory.resolve("config.json"),
        """
        {"torch_dtype": "float16", "text_config": {"dim": 640, "n_layers": 6, "num_experts": 8}}
        """);
    Outcome outcome =
        Launch.ranks(2)
            .in(directory)
            .run(
                "tokens",
                "--model",
                "config.json",
                "--all-reduces-per-layer=1",
                "--tokens=256,4",
                "-n5",
                "--backend=ll,mpi")
            .expect(0);

    List<JsonNode> cases =
        outcome.cases().stream()
            .filter(each -> each.path("backend").asText().equals("ll"))
            .toList();
    assertThat(cases)
        .extracting(each -> each.path("bytes").asInt())
        .containsExactly(1280, 5120, 327_680, 1280);
    assertThat(cases).allSatisfy(each -> assertThat(each.at("/time_us/samples")).hasSize(5));
    assertThat(cases)
        .extracting(each -> each.path("checked_calls").asInt())
        .containsExactly(5, 5, 5, (1 + 5) * 6);
    JsonNode floor = outcome.result().at("/details/token_floor/0");
    assertThat(floor.path("one_by_one_us").asDouble())
        .isCloseTo(6 * cases.getFirst().at("/time_us/median").asDouble(), within(1e-6));
    assertThat(floor.path("graph_us").asDouble())
        .isCloseTo(6 * cases.getLast().at("/time_us/median").asDouble(), within(1e-6));
    assertThat(outcome.stdout())
        .containsPattern("4 +5 KiB +decode step")
        .containsPattern("256 +320 KiB +prefill chunk")
        .contains(
            "Time (UTC): ",
            "Hosts: ",
            "Versions: ",
            "Topology",
            "1 all-reduce x 6 layers = 6 calls",
            "all-to-all");
  }

  @Test
  void oneWrongCallIsMarkedAndGivesNoFloor() {
    Outcome outcome =
        Launch.ranks(2)
            .env("HOSTNCCL_FAULT", "skip")
            .env("HOSTNCCL_COUNT", "1000")
            .env("HOSTNCCL_CALL", "13")
            .run(
                "tokens",
                "--device=host",
                "--backend=nccl:" + Installation.testLibrary("hostnccl"),
                "--hidden=1000",
                "--layers=1",
                "--tokens=2",
                "-n5")
            .expect(1);
    assertThat(outcome.stdout())
        .containsPattern(" 1 .*decode step.* WRONG")
        .containsPattern(" 2 .*decode step.* right")
        .contains("WRONG one by one");
  }
}

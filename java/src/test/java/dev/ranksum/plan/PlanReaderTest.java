package dev.ranksum.plan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.ranksum.data.RanksumException;
import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Scratch;
import dev.ranksum.plan.format.PlanReader;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PlanReaderTest {
  private static final String RING = Plans.builtIn("ring", 2, 1);

  @Test
  void aStoredPlanOfFormatOneStillVerifies() {
    Plan plan = PlanReader.parse(Plans.stored("format-1"));
    assertThat(plan.ranks()).hasSize(4);
    assertThat(Plans.warnings(plan)).isEmpty();
  }

  @Test
  void theWayAFileIsSavedChangesNothing() {
    Plan plan = PlanReader.parse(RING);
    assertThat(PlanReader.parse("\uFEFF" + RING.replace("\n", "\r\n"))).isEqualTo(plan);
    ObjectNode tree = Plans.tree(RING);
    reverseKeysAndAddOne(tree);
    assertThat(PlanReader.parse(tree.toString())).isEqualTo(plan);
  }

  private static void reverseKeysAndAddOne(JsonNode node) {
    node.forEach(PlanReaderTest::reverseKeysAndAddOne);
    if (node instanceof ObjectNode object) {
      List<Map.Entry<String, JsonNode>> fields =
          object
              .propertyStream()
              .map(field -> Map.entry(field.getKey(), field.getValue()))
              .toList();
      object.removeAll().put("comment", "unknown");
      fields.reversed().forEach(field -> object.set(field.getKey(), field.getValue()));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      /collective | "alltoall" | only allreduce
      /ranksum_format | 2 | newer than this ranksum
      /protocol | "LL128" | not one of LL, Simple
      /inplace | "yes" | must be true or false
      /gpus | {} | must be an array
      /gpus/1/id | 0 | ids must count up
      /gpus/1/input_chunks | 3 | every input has 2 chunks
      /gpus/0/scratch_chunks | 1.5 | must be a whole number
      /gpus/0/remote_buffers/0/rank | 2 | there are 2 ranks
      /gpus/0/channels/0/channel_type | "switch" | NVLS
      /gpus/0/threadblocks/0/ops/0/name | "glres" | NVLS
      /gpus/0/threadblocks/0/ops/0/name | "teleport" | unknown operation
      /gpus/0/threadblocks/0/ops/0/src_buff/0/index | -1 | out of range
      /gpus/0/threadblocks/0/ops/0/src_buff/0/index | 99999999999999999999 | out of range
      /gpus/0/threadblocks/0/ops/0/dst_buff/0/buffer_id | 1 | out of range
      /gpus/0/threadblocks/0/ops/5/reduce_op | "max" | not supported
      """)
  void aBadFieldIsRefusedWithItsPath(String pointer, String value, String cause) {
    ObjectNode plan = Plans.tree(RING);
    JsonPointer field = JsonPointer.compile(pointer);
    ((ObjectNode) plan.at(field.head()))
        .set(field.last().getMatchingProperty(), Plans.tree("{\"v\":" + value + "}").get("v"));
    String path = "$" + pointer.replaceAll("/(\\d+)", "[$1]").replace('/', '.');
    refused(() -> PlanReader.parse(plan.toString()), path + ": ", cause);
  }

  @Test
  void textThatIsNotAPlanIsRefused() {
    refused(() -> PlanReader.parse(""), "empty");
    refused(() -> PlanReader.parse("ring"), "not JSON");
    for (String text : List.of("[NaN]", "// note")) {
      assertThatThrownBy(() -> PlanReader.parse(text))
          .hasMessageContaining("not JSON")
          .hasMessageNotContaining("Feature");
    }
    refused(() -> PlanReader.parse("[]"), "$: must be an object");
    refused(() -> PlanReader.parse(RING + RING), "more text follows");
    for (int length = 1; length < RING.length() - 2; length += 37) {
      String cut = RING.substring(0, length);
      refused(() -> PlanReader.parse(cut), "$", "(line ");
    }
  }

  @Test
  void filesPastTheLimitsAreRefused() throws IOException {
    refused(() -> PlanReader.parse("[".repeat(100_000)), "64 levels of nesting");
    Path sparse = Scratch.directory().resolve("large.json");
    refused(() -> PlanReader.read(sparse), "no such file");
    try (RandomAccessFile file = new RandomAccessFile(sparse.toFile(), "rw")) {
      file.setLength(1L << 30);
    }
    refused(() -> PlanReader.read(sparse), "too large", "256 MiB");
  }

  @ParameterizedTest
  @CsvSource({"new_nvls_g2, NVLS", "new_alltoall_pipeline_g2, only allreduce"})
  void unsupportedUpstreamPlansAreRefused(String name, String cause) {
    Path file = Installation.shared("plans/unsupported/" + name + ".json");
    refused(() -> PlanReader.read(file), "$.", cause);
  }

  private static void refused(ThrowingCallable reading, String... words) {
    assertThatThrownBy(reading)
        .isInstanceOfSatisfying(
            RanksumException.class, e -> assertThat(e.kind().exitCode()).isEqualTo(2))
        .hasMessageContainingAll(words);
  }
}

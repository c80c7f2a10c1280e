package dev.ranksum.plan;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.ranksum.harness.Installation;
import dev.ranksum.plan.format.PlanReader;
import dev.ranksum.plan.programs.Programs;
import dev.ranksum.plan.verify.PlanDefect;
import dev.ranksum.plan.verify.PlanVerdict;
import dev.ranksum.plan.verify.Verifier;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.List;

/** Plans for tests, and short ways to edit and judge them. */
public final class Plans {
  private static final ObjectMapper MAPPER = new ObjectMapper();

  private Plans() {}

  public static String builtIn(String name, int ranks, int instances) {
    return Programs.define(name, ranks, instances).toUnverifiedJson();
  }

  /** A file of the tests' own resources. */
  public static String stored(String name) {
    try (InputStream in = Plans.class.getResourceAsStream("/plans/" + name + ".json")) {
      return new String(in.readAllBytes(), StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static Plan upstream(String name) {
    return PlanReader.read(Installation.shared("plans/" + name + ".json")).plan();
  }

  /** Upstream's racy plan with gets, with its own signal and wait repeated at every block's end. */
  public static String upstreamGetsClosed() {
    try {
      ObjectNode plan =
          tree(Files.readString(Installation.shared("plans/valid/old_allpairs_get_g4_i1.json")));
      for (var list : plan.findValues("ops")) {
        ((ArrayNode) list).add(list.get(2)).add(list.get(0)).add(list.get(1));
      }
      return plan.toString();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static ObjectNode tree(String json) {
    try {
      return (ObjectNode) MAPPER.readTree(json);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  static ArrayNode ops(ObjectNode plan, int rank, int block) {
    return (ArrayNode) plan.at("/gpus/" + rank + "/threadblocks/" + block + "/ops");
  }

  static List<String> codes(String json, int rank, int block) {
    return ops(tree(json), rank, block).valueStream().map(op -> op.get("name").asText()).toList();
  }

  static List<String> warnings(Plan plan) {
    PlanVerdict verdict = Verifier.verify(plan);
    assertThat(verdict).isInstanceOf(PlanVerdict.Proved.class);
    return ((PlanVerdict.Proved) verdict).warnings();
  }

  static PlanDefect finding(Plan plan) {
    PlanVerdict verdict = Verifier.verify(plan);
    assertThat(verdict).isInstanceOf(PlanVerdict.Refuted.class);
    return ((PlanVerdict.Refuted) verdict).finding();
  }
}

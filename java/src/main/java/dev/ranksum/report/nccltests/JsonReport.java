package dev.ranksum.report.nccltests;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectReader;
import dev.ranksum.data.RanksumException;
import dev.ranksum.report.ResultJson;
import java.io.IOException;
import java.io.Reader;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Reads what nccl-tests writes for -J, a row at a time, since a large file's tree would not fit.
 */
final class JsonReport {
  /** Who wrote a file that starts as JSON. A log collector may keep each line in an object. */
  enum Author {
    NCCL_TESTS,
    RANKSUM,
    OTHER
  }

  private static final ObjectReader PARTS =
      ResultJson.MAPPER.reader().without(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

  private final JsonParser json;
  private final RunMerger rounds;
  private final ProgramRun round;
  private Author author = Author.OTHER;

  private JsonReport(JsonParser json, RunMerger rounds) {
    this.json = json;
    this.rounds = rounds;
    round = new ProgramRun("line " + json.currentLocation().getLineNr());
  }

  /** Several reports may follow one another, as cat joins them. */
  static Author read(Reader text, RunMerger into) throws IOException {
    try (JsonParser json = ResultJson.MAPPER.createParser(text)) {
      for (boolean first = true; json.nextToken() != null; first = false) {
        Author author = new JsonReport(json, into).read();
        if (author != Author.NCCL_TESTS) {
          if (first) {
            return author;
          }
          into.damaged("something else follows its JSON");
          break;
        }
      }
      return Author.NCCL_TESTS;
    }
  }

  private Author read() throws IOException {
    try {
      for (String name; author != Author.RANKSUM && (name = json.nextFieldName()) != null; ) {
        json.nextToken();
        field(name);
      }
      return author;
    } finally {
      // Wrong rows count even if the file breaks off after them.
      if (author == Author.NCCL_TESTS) {
        rounds.add(round);
      }
    }
  }

  private void field(String name) throws IOException {
    if (List.of("nccl_version", "config", "results").contains(name)) {
      author = Author.NCCL_TESTS;
    }
    switch (name) {
      case "format" -> author = Author.RANKSUM;
      case "args" -> round.program = value().path(0).asText();
      case "env" -> rounds.environment.variables(variables(value()));
      case "nccl_version" -> rounds.environment.version("nccl", value().asText());
      case "config" -> config(value());
      case "results" -> {
        while (json.nextToken() == JsonToken.START_OBJECT) {
          row(value());
        }
        if (json.currentToken() != JsonToken.END_ARRAY) {
          throw RanksumException.badInput("its results are not a list of rows");
        }
      }
      case "out_of_bounds" -> {
        JsonNode bounds = value();
        round.ended = bounds.path("count").isNumber();
        round.outOfBounds = bounds.path("count").asLong() != 0 || isNotOkay(bounds);
      }
      case "average_bus_bandwidth" -> round.tooSlow = isNotOkay(value());
      case "errors" ->
          value()
              .valueStream()
              .map(JsonNode::asText)
              .filter(text -> !text.isBlank())
              .forEach(rounds::warn);
      default -> json.skipChildren();
    }
  }

  private JsonNode value() throws IOException {
    return PARTS.readTree(json);
  }

  /** Its booleans are strings. */
  private static boolean isNotOkay(JsonNode verdict) {
    return verdict.path("okay").asText().equals("false");
  }

  private void config(JsonNode config) {
    round.graph = config.path("graph").asInt() > 0;
    round.blocking = config.path("blocking_collectives").asBoolean();
    round.aggregated = config.path("aggregated_iterations").asLong();
    // The file may list only the first GPU of each process.
    int perProcess =
        Math.clamp(config.path("nthreads").asLong(1) * config.path("ngpus").asLong(1), 1, 1024);
    for (JsonNode device : config.path("devices")) {
      int rank = device.path("rank").asInt();
      for (int i = 0; i < perProcess - Math.floorMod(rank, perProcess); i++) {
        round.member(
            rank + i,
            device.path("group").asInt(),
            device.path("hostname").asText(),
            device.path("device").asInt() + i,
            device.path("device_hex").asText() + "+".repeat(i),
            device.path("device_info").asText());
      }
    }
  }

  private void row(JsonNode row) {
    ReportedCase.Head head =
        new ReportedCase.Head(
            (long) number(row, "size"),
            row.path("count").asLong(),
            row.path("type").asText().strip(),
            row.path("redop").asText().strip(),
            row.path("root").asInt(-1));
    for (String name : List.of("out_of_place", "in_place")) {
      JsonNode half = row.path(name);
      if (half.isObject()) {
        round.cpuTime = half.has("cpu_time");
        boolean checked = half.hasNonNull("nwrong");
        round.rows.add(
            new ReportedCase(
                head,
                name.equals("in_place"),
                number(half, round.cpuTime ? "cpu_time" : "time"),
                half.path("alg_bw").asDouble(Double.NaN),
                half.path("bus_bw").asDouble(Double.NaN),
                checked,
                checked ? (long) Math.abs(number(half, "nwrong")) : 0));
      }
    }
  }

  private double number(JsonNode object, String field) {
    if (!object.path(field).isNumber()) {
      rounds.damaged("a row of its results has no number for '" + field + "'");
    }
    return object.path(field).asDouble();
  }

  private static Map<String, String> variables(JsonNode assignments) {
    Map<String, String> variables = new HashMap<>();
    for (JsonNode assignment : assignments) {
      String[] parts = assignment.asText().split("=", 2);
      variables.put(parts[0], parts.length > 1 ? parts[1] : "");
    }
    return variables;
  }
}

package dev.ranksum.report.nccltests;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ranksum.data.RanksumException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads what all_reduce_perf writes for -J. */
final class JsonReport {
  private JsonReport() {}

  static void read(JsonNode root, Rows into) {
    JsonNode config = root.path("config");
    Rows.requireAllReduce(root.path("args").path(0).asText());
    into.graph = config.path("graph").asInt() > 0;
    into.blocking = config.path("blocking_collectives").asBoolean();
    into.aggregated = config.path("aggregated_iterations").asLong();
    into.ended = root.has("out_of_bounds");
    into.outOfBounds = root.path("out_of_bounds").path("count").asLong();
    if (root.has("nccl_version")) {
      into.environment.version("nccl", root.path("nccl_version").asText());
    }
    into.environment.variables(variables(root.path("env")));
    devices(config, into);
    for (JsonNode row : root.path("results")) {
      for (String half : List.of("out_of_place", "in_place")) {
        if (row.path(half).isObject()) {
          add(row, row.path(half), half.equals("in_place"), into);
        }
      }
    }
  }

  /** The file may list only the first GPU of each process. */
  private static void devices(JsonNode config, Rows into) {
    JsonNode devices = config.path("devices");
    int perProcess =
        Math.clamp(config.path("nthreads").asLong(1) * config.path("ngpus").asLong(1), 1, 1024);
    for (JsonNode device : devices) {
      int rank = device.path("rank").asInt();
      for (int i = 0; i < perProcess - Math.floorMod(rank, perProcess); i++) {
        into.rank(
            rank + i,
            device.path("hostname").asText(),
            device.path("device").asInt() + i,
            device.path("device_hex").asText() + "+".repeat(i),
            device.path("device_info").asText());
      }
    }
  }

  private static void add(JsonNode row, JsonNode half, boolean inPlace, Rows into) {
    into.cpuTime = half.has("cpu_time");
    into.add(
        new Rows.Row(
            (long) number(row, "size"),
            row.path("count").asLong(),
            row.path("type").asText().strip(),
            row.path("redop").asText().strip(),
            inPlace,
            number(half, into.cpuTime ? "cpu_time" : "time"),
            half.path("alg_bw").asDouble(Double.NaN),
            half.path("bus_bw").asDouble(Double.NaN),
            half.path("nwrong").asLong()));
  }

  private static double number(JsonNode object, String field) {
    if (!object.path(field).isNumber()) {
      throw RanksumException.badInput("a row of its results has no number for '" + field + "'");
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

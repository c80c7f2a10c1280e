package dev.ranksum.collective.ll;

import static dev.ranksum.data.BadInput.require;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.ranksum.data.BadInput;
import dev.ranksum.data.Choices;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.JsonInput;
import dev.ranksum.data.RanksumException;
import dev.ranksum.device.DeviceKind;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;

/** A tuning table as JSON, which people may edit. docs/ll.md describes the format. */
public final class TuningFile {
  private static final int FORMAT = 1;
  private static final int MOST_BYTES = 1 << 20;
  private static final int MOST_RULES = 4096;
  private static final List<String> KEYS = List.of("format", "device", "measured_on", "rules");
  private static final List<String> RULE_KEYS =
      List.of(
          "ranks",
          "type",
          "buffers",
          "up_to_bytes",
          "algorithm",
          "blocks",
          "threads",
          "chunk_bytes");
  private static final String PLAIN = "plain";
  private static final String MAPPED = "communicator";
  private static final ObjectMapper JSON =
      JsonInput.edited().enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION).build();

  private TuningFile() {}

  /** A table that comes with ranksum. */
  static TuningTable builtIn(String name) {
    try (InputStream in = TuningFile.class.getResourceAsStream(name + ".json")) {
      return parse(JSON.readTree(Objects.requireNonNull(in, name)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static TuningTable read(Path file, DeviceKind device) {
    String problem;
    try (InputStream in = Files.newInputStream(file)) {
      byte[] bytes = in.readNBytes(MOST_BYTES + 1);
      require(bytes.length <= MOST_BYTES, "it is larger than 1 MiB");
      TuningTable table = parse(JSON.readTree(bytes));
      require(
          table.device() == device,
          "it is for the device " + table.device().label() + ", not " + device.label());
      return table;
    } catch (JacksonException e) {
      problem = "it is not JSON" + JsonInput.whereAndWhy(e);
    } catch (IOException e) {
      problem = Files.exists(file) ? "it cannot be read: " + e.getMessage() : "no such file";
    } catch (RanksumException e) {
      problem = e.getMessage();
    }
    throw RanksumException.badInput("the tuning table " + file + ": " + problem);
  }

  /** The text of a table, with a rule on each line. */
  public static String format(TuningTable table) {
    String rules =
        table.rules().stream()
            .map(rule -> "    " + toJson(rule))
            .collect(Collectors.joining(",\n"));
    return "{\n  \"format\": %s,\n  \"device\": \"%s\",\n  \"measured_on\": %s,\n  \"rules\": [\n%s\n  ]\n}\n"
        .formatted(
            FORMAT,
            table.device().label(),
            JSON.getNodeFactory().textNode(table.measuredOn()),
            rules);
  }

  private static ObjectNode toJson(Rule rule) {
    ObjectNode json = JSON.createObjectNode().put("ranks", rule.ranks());
    ElementType type = rule.type();
    if (type != null) {
      json.put("type", type.label());
    }
    json.put("buffers", rule.mapped() ? MAPPED : PLAIN);
    if (rule.upToBytes() != Rule.UNLIMITED) {
      json.put("up_to_bytes", rule.upToBytes());
    }
    Choice choice = rule.choice();
    return json.put("algorithm", choice.algorithm().label())
        .put("blocks", choice.blocks())
        .put("threads", choice.threads())
        .put("chunk_bytes", choice.chunkBytes());
  }

  private static TuningTable parse(JsonNode json) {
    require(json.has("format"), "it has no \"format\", so `bench --tune` did not write it");
    long format = number(json, "format", 1, Integer.MAX_VALUE, 0);
    require(format == FORMAT, "it has format " + format + ", which needs a newer ranksum");
    requireKeys(json, KEYS);
    DeviceKind device =
        Choices.pick(
            "device",
            json.path("device").asText(),
            List.of(DeviceKind.values()),
            DeviceKind::label);
    JsonNode rows = json.path("rules");
    require(
        rows.isArray() && rows.size() <= MOST_RULES, "\"rules\" must list at most " + MOST_RULES);
    List<Rule> rules = new ArrayList<>();
    for (JsonNode row : rows) {
      rules.add(BadInput.naming("rule " + (rules.size() + 1), () -> parseRule(row)));
    }
    requireWholeSeries(rules);
    return new TuningTable(device, json.path("measured_on").asText(), List.copyOf(rules));
  }

  private static Rule parseRule(JsonNode row) {
    require(row.has("ranks"), "it has no \"ranks\"");
    requireKeys(row, RULE_KEYS);
    String buffers = row.path("buffers").asText(PLAIN);
    boolean mapped =
        Choices.pick("kind of buffers", buffers, List.of(PLAIN, MAPPED), name -> name)
            .equals(MAPPED);
    LlAlgorithm algorithm = LlAlgorithm.parse(row.path("algorithm").asText(), 1);
    require(
        mapped || algorithm != LlAlgorithm.ZERO_COPY,
        "zero-copy needs \"buffers\": \"" + MAPPED + "\"");
    int threads = (int) number(row, "threads", 0, Choice.MOST_THREADS, 0);
    require(
        threads == 0 || (threads >= 32 && Integer.bitCount(threads) == 1),
        "\"threads\" must be 0, or a power of two from 32 to 1024");
    return new Rule(
        (int) number(row, "ranks", 1, LlContext.MOST_RANKS, 0),
        row.hasNonNull("type") ? ElementType.parse(row.path("type").asText()) : null,
        mapped,
        number(row, "up_to_bytes", 1, Rule.UNLIMITED - 1, Rule.UNLIMITED),
        new Choice(
            algorithm,
            (int) number(row, "blocks", 0, 1 << 16, 0),
            threads,
            (int) number(row, "chunk_bytes", 0, 1 << 30, 0)));
  }

  /** Every size must find exactly one rule of a series, and plain buffers a series. */
  private static void requireWholeSeries(List<Rule> rules) {
    require(rules.stream().anyMatch(rule -> !rule.mapped()), "it has no rule for plain buffers");
    for (int i = 0; i < rules.size(); i++) {
      Rule rule = rules.get(i);
      boolean inOrder =
          rules.stream()
              .skip(i + 1L)
              .filter(rule::isInSeriesOf)
              .findFirst()
              .map(next -> next.upToBytes() > rule.upToBytes())
              .orElse(rule.upToBytes() == Rule.UNLIMITED);
      require(
          inOrder,
          "rule "
              + (i + 1)
              + ": among rules with the same ranks, type and buffers, \"up_to_bytes\" must rise,"
              + " and only the last may and must leave it out");
    }
  }

  private static long number(JsonNode json, String key, long least, long most, long absent) {
    JsonNode value = json.path(key);
    if (value.isMissingNode()) {
      return absent;
    }
    require(
        value.canConvertToExactIntegral()
            && value.canConvertToLong()
            && value.longValue() >= least
            && value.longValue() <= most,
        "\"" + key + "\" must be a whole number from " + least + " to " + most);
    return value.longValue();
  }

  private static void requireKeys(JsonNode json, List<String> known) {
    json.fieldNames()
        .forEachRemaining(
            key -> {
              if (!known.contains(key)) {
                throw Choices.unknown("key", key, known);
              }
            });
  }
}

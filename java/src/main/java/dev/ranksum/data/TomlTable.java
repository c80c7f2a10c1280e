package dev.ranksum.data;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** The values of one table of a file that people write, with the key named in every complaint. */
public final class TomlTable {
  private final Map<String, JsonNode> entries;

  public TomlTable(JsonNode table, List<String> keys) {
    if (!table.isObject()) {
      throw RanksumException.badInput("expected a table with the keys " + String.join(", ", keys));
    }
    entries = TomlFile.entries(table, keys);
  }

  public boolean has(String key) {
    return entries.containsKey(key);
  }

  public Optional<TomlTable> table(String key, List<String> keys) {
    return Optional.ofNullable(entries.get(key)).map(node -> new TomlTable(node, keys));
  }

  public <T> Optional<T> one(String key, Function<String, T> parse) {
    return Optional.ofNullable(entries.get(key)).map(node -> parsed(key, text(key, node), parse));
  }

  /**
   * Takes an array, one value, or words with commas between; "all" is as if the key were absent.
   */
  public <T> List<T> list(String key, Function<String, T> parse) {
    JsonNode node = entries.get(key);
    if (node == null) {
      return List.of();
    }
    List<String> items =
        (node.isArray() ? node.valueStream() : Stream.of(node))
            // A comma between digits may be a thousands or a decimal mark, so it is left to fail.
            .flatMap(item -> Stream.of(text(key, item).split("(?<!\\d),|,(?!\\d)")))
            .map(String::strip)
            .toList();
    if (items.isEmpty()) {
      throw RanksumException.badInput(
          key + " is empty. Name a value, or leave the key out for all");
    }
    List<T> values =
        items.stream()
            .filter(item -> !item.equalsIgnoreCase("all"))
            .map(item -> parsed(key, item, parse))
            .distinct()
            .toList();
    return items.stream().anyMatch("all"::equalsIgnoreCase) ? List.of() : values;
  }

  private static String text(String key, JsonNode node) {
    if (!node.isValueNode()) {
      throw RanksumException.badInput(key + " has a list or a table where one value belongs");
    }
    boolean isWhole = node.isFloatingPointNumber() && node.canConvertToExactIntegral();
    return isWhole && node.canConvertToLong() ? Long.toString(node.longValue()) : node.asText();
  }

  private static <T> T parsed(String key, String text, Function<String, T> parse) {
    return BadInput.naming(key, () -> parse.apply(text));
  }
}

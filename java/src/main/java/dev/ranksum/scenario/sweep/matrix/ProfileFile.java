package dev.ranksum.scenario.sweep.matrix;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ranksum.data.Choices;
import dev.ranksum.data.Durations;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.data.Sizes;
import dev.ranksum.data.TomlFile;
import dev.ranksum.oracle.Pattern;
import dev.ranksum.scenario.sweep.cases.CountList;
import dev.ranksum.scenario.sweep.cases.Kind;
import dev.ranksum.scenario.sweep.cases.Places;
import dev.ranksum.scenario.sweep.matrix.Profile.Base;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** Reads what follows {@code --profile}: a built-in name or a TOML file. */
public final class ProfileFile {
  private static final int FORMAT = 1;
  private static final List<String> KEYS =
      List.of(
          "format",
          "base",
          "kinds",
          "types",
          "ops",
          "patterns",
          "places",
          "algorithms",
          "counts",
          "sizes",
          "max_size",
          "duration",
          "calls");

  private final Map<String, JsonNode> entries;

  private ProfileFile(JsonNode table) {
    entries = TomlFile.entries(table, KEYS);
  }

  public static Profile read(String nameOrFile) {
    if (isBuiltIn(nameOrFile)) {
      return Profile.of(Base.parse(nameOrFile));
    }
    Path file = Path.of(nameOrFile);
    if (nameOrFile.matches("\\w*") && (nameOrFile.isEmpty() || !Files.exists(file))) {
      throw Choices.unknown("profile or file", nameOrFile, builtInNames());
    }
    JsonNode table = TomlFile.read(file, FORMAT);
    try {
      return new ProfileFile(table).profile();
    } catch (RanksumException e) {
      throw RanksumException.badInput(file + ": " + e.getMessage());
    }
  }

  public static List<String> builtInNames() {
    return Stream.of(Base.values()).map(Base::label).toList();
  }

  public static boolean isBuiltIn(String name) {
    return builtInNames().stream().anyMatch(name::equalsIgnoreCase);
  }

  /** Reads a whole number of calls from 1 up. */
  public static long parseCalls(String text) {
    String digits = text.strip().replace("_", "");
    if (!digits.matches("[1-9]\\d{0,14}")) {
      throw RanksumException.badInput(
          "'" + text + "' is not a number of calls. Write one from 1 up, such as 1000000");
    }
    return Long.parseLong(digits);
  }

  private Profile profile() {
    Base base = one("base", Base::parse).orElse(Base.QUICK);
    List<Long> counts = list("counts", ProfileFile::counts).stream().flatMap(List::stream).toList();
    List<Long> sizes = list("sizes", Sizes::parse);
    if (counts.size() + sizes.size() > CountList.LONGEST) {
      throw RanksumException.badInput(
          "it has more than " + CountList.LONGEST + " counts and sizes");
    }
    Optional<Long> calls = one("calls", ProfileFile::parseCalls);
    Duration usual = calls.isPresent() ? Duration.ZERO : Profile.of(base).soakTime();
    return new Profile(
        base,
        list("kinds", Kind::parse),
        list("types", ElementType::parse),
        list("ops", ReduceOp::parse),
        list("patterns", Pattern::parse),
        list("places", Places::parse),
        list("algorithms", name -> name.toLowerCase(Locale.ROOT)),
        counts,
        sizes,
        one("max_size", Sizes::parse).orElse(Long.MAX_VALUE),
        one("duration", Durations::parse).orElse(usual),
        calls.orElse(0L));
  }

  private static List<Long> counts(String text) {
    return text.matches("\\d+ ?[KMGkmg]")
        ? List.of(Sizes.parse(text))
        : CountList.parse(text.replace(" ", ""));
  }

  private <T> Optional<T> one(String key, Function<String, T> parse) {
    return Optional.ofNullable(entries.get(key)).map(node -> parsed(key, text(key, node), parse));
  }

  /**
   * Takes an array, one value, or words with commas between; "all" is as if the key were absent.
   */
  private <T> List<T> list(String key, Function<String, T> parse) {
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
    try {
      return parse.apply(text);
    } catch (RanksumException e) {
      throw RanksumException.badInput(key + ": " + e.getMessage());
    }
  }
}

package dev.ranksum.report.compare;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ranksum.call.Collectives;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.Labelled;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.data.Sizes;
import dev.ranksum.data.TomlFile;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.Timing;
import dev.ranksum.report.Words;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One {@code [[limit]]} of a thresholds file: which cases, and the bounds on them. */
final class Limit {
  static final String SLOWDOWN = "max_slowdown_percent";

  private static final List<String> SELECTORS =
      List.of(
          "size",
          "min_size",
          "max_size",
          "command",
          "backend",
          "collective",
          "type",
          "op",
          "method",
          "ranks");

  private enum Bound implements Labelled {
    MAX_TIME_US("median time", "us"),
    MAX_P95_US("p95 time", "us"),
    MIN_ALGBW_GBS("algorithm bandwidth", "GB/s"),
    MIN_BUSBW_GBS("bus bandwidth", "GB/s");

    private final String what;
    private final String unit;

    Bound(String what, String unit) {
      this.what = what;
      this.unit = unit;
    }

    @Nullable Double measured(CaseResult result, Timing time) {
      return switch (this) {
        case MAX_TIME_US -> time.median();
        case MAX_P95_US -> time.p95();
        case MIN_ALGBW_GBS -> result.algbwGbs();
        case MIN_BUSBW_GBS -> result.busbwGbs();
      };
    }
  }

  private final List<BiPredicate<RunResult, CaseResult>> selectors = new ArrayList<>();
  private final Map<Bound, Double> bounds = new EnumMap<>(Bound.class);
  private final boolean namesCollective;
  private @Nullable Double slowdownPercent;

  Limit(JsonNode table) {
    List<String> boundKeys =
        Stream.concat(Stream.of(Bound.values()).map(Bound::label), Stream.of(SLOWDOWN)).toList();
    Map<String, JsonNode> entries =
        TomlFile.entries(table, Stream.concat(SELECTORS.stream(), boundKeys.stream()).toList());
    namesCollective = entries.containsKey("collective");
    entries.forEach(
        (key, value) -> {
          if (SELECTORS.contains(key)) {
            selectors.add(selector(key, text(key, value)));
          } else if (key.equals(SLOWDOWN)) {
            slowdownPercent = number(key, value, "%");
          } else {
            Bound bound = Bound.valueOf(key.toUpperCase(Locale.ROOT));
            bounds.put(bound, number(key, value, bound.unit));
          }
        });
    if (bounds.isEmpty() && slowdownPercent == null) {
      throw RanksumException.badInput(
          "it limits nothing. Give it one of " + String.join(", ", boundKeys));
    }
    JsonNode min = entries.get("min_size");
    JsonNode max = entries.get("max_size");
    if (min != null && max != null && Sizes.parse(text("", min)) > Sizes.parse(text("", max))) {
      throw RanksumException.badInput("min_size is above max_size");
    }
  }

  boolean covers(RunResult run, CaseResult result) {
    return result.backend() != null
        && result.timeUs() != null
        && selectors.stream().allMatch(selector -> selector.test(run, result));
  }

  /**
   * Whether its bounds are for all-reduce, where a run has that among others: one bandwidth does
   * not fit them all, and such a file may be older than they are.
   */
  boolean favoursAllReduce() {
    return isFixed() && !namesCollective;
  }

  boolean isFixed() {
    return !bounds.isEmpty();
  }

  @Nullable Double slowdownPercent() {
    return slowdownPercent;
  }

  /** Says how a case that it covers breaks each bound. A missing figure breaks its bound. */
  List<String> breaches(CaseResult result) {
    List<String> breaches = new ArrayList<>();
    bounds.forEach(
        (bound, limit) -> {
          Double value = bound.measured(result, Objects.requireNonNull(result.timeUs()));
          boolean upper = bound.label().startsWith("max");
          if (value == null || value.isNaN() || (upper ? value > limit : value < limit)) {
            breaches.add(
                "%s is %s, and the limit is %s %s %s"
                    .formatted(
                        bound.what,
                        value == null ? "not recorded" : Words.number(value) + " " + bound.unit,
                        upper ? "at most" : "at least",
                        Words.number(limit),
                        bound.unit));
          }
        });
    return breaches;
  }

  private static BiPredicate<RunResult, CaseResult> selector(String key, String text) {
    if (key.endsWith("size")) {
      long bytes = Sizes.parse(text);
      long min = key.equals("max_size") ? 0 : bytes;
      long max = key.equals("min_size") ? Long.MAX_VALUE : bytes;
      return (_, each) -> each.bytes() != null && each.bytes() >= min && each.bytes() <= max;
    }
    return switch (key) {
      case "command" -> (run, _) -> text.equalsIgnoreCase(run.command());
      case "backend" ->
          (_, each) ->
              text.equalsIgnoreCase(each.backend())
                  || text.equalsIgnoreCase(BackendPairing.family(String.valueOf(each.backend())));
      case "method" -> (_, each) -> text.equalsIgnoreCase(each.method());
      case "collective" -> {
        String label =
            text.equalsIgnoreCase("all") ? null : Collectives.parse(text.replace('-', '_')).label();
        yield (_, each) -> label == null || label.equals(each.collectiveOrDefault());
      }
      case "type" -> {
        String type = ElementType.parse(text).label();
        yield (_, each) -> type.equals(each.type());
      }
      case "op" -> {
        String op = text.equalsIgnoreCase("mulsum") ? "mulsum" : ReduceOp.parse(text).label();
        yield (_, each) -> op.equals(each.op());
      }
      default -> {
        if (!text.matches("[1-9]\\d{0,8}")) {
          throw RanksumException.badInput("ranks takes a whole number, not '" + text + "'");
        }
        int ranks = Integer.parseInt(text);
        yield (run, _) -> run.environment().ranks() == ranks;
      }
    };
  }

  /** Takes {@code 12.5}, {@code "12.5"} or, with the key's own unit, {@code "12.5 us"}. */
  static double number(String key, JsonNode node, String unit) {
    String typed = text(key, node).replace('\u00B5', 'u').replace('\u03BC', 'u');
    String digits =
        typed.endsWith(unit) ? typed.substring(0, typed.length() - unit.length()).strip() : typed;
    if (!digits.matches("(\\d{1,15}\\.?\\d*|\\.\\d+)([eE][+-]?\\d{1,2})?")) {
      throw RanksumException.badInput(
          "%s takes a number from 0 up, in %s, such as 12.5; not '%s'".formatted(key, unit, typed));
    }
    return Double.parseDouble(digits);
  }

  private static String text(String key, JsonNode node) {
    if (!node.isValueNode()) {
      throw RanksumException.badInput(key + " takes one value, not a list or a table");
    }
    boolean whole = node.isNumber() && node.canConvertToExactIntegral() && node.canConvertToLong();
    return whole ? Long.toString(node.longValue()) : node.asText().strip();
  }
}

package dev.ranksum.cli;

import dev.ranksum.call.AllToAllV;
import dev.ranksum.call.Collective;
import dev.ranksum.call.PartsByDistance;
import dev.ranksum.data.RanksumException;
import dev.ranksum.scenario.bench.RankSplit;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the {@code NCCL_TESTS_*} variables. One that is empty counts as unset. */
record NcclTestsVariables(Map<String, String> environment) {
  private static final String PREFIX = "NCCL_TESTS_";
  private static final Pattern SPLIT = Pattern.compile("(AND|OR|MOD|DIV|[&|%/])\\s*(.*)");

  RankSplit split() {
    // nccl-tests looks no further once the mask is set, even to nothing.
    if (environment.containsKey(PREFIX + "SPLIT_MASK")) {
      return read(
              "SPLIT_MASK",
              "a hexadecimal number, such as 0x7",
              text ->
                  new RankSplit(
                      RankSplit.Operator.AND,
                      (int) Long.parseUnsignedLong(text.replaceFirst("^0X", ""), 16)))
          .orElse(RankSplit.NONE);
    }
    return read(
            "SPLIT",
            "AND, OR, MOD or DIV and a number, such as 'MOD 8'",
            NcclTestsVariables::parseSplit)
        .orElse(RankSplit.NONE);
  }

  private static RankSplit parseSplit(String text) {
    Matcher rule = SPLIT.matcher(text);
    if (!rule.matches()) {
      return RankSplit.NONE; // As in nccl-tests.
    }
    RankSplit.Operator operator =
        switch (rule.group(1)) {
          case "AND", "&" -> RankSplit.Operator.AND;
          case "OR", "|" -> RankSplit.Operator.OR;
          case "MOD", "%" -> RankSplit.Operator.MOD;
          default -> RankSplit.Operator.DIV;
        };
    String number = rule.group(2);
    int operand =
        (number.startsWith("0B") ? Long.valueOf(number.substring(2), 2) : Long.decode(number))
            .intValue();
    require(operand > 0 || operator == RankSplit.Operator.AND || operator == RankSplit.Operator.OR);
    return new RankSplit(operator, operand);
  }

  Optional<Integer> firstGpu() {
    return read(
            "DEVICE",
            "the number of a GPU",
            text -> {
              int ordinal = Integer.parseInt(text);
              require(ordinal >= -1 && ordinal <= Short.MAX_VALUE);
              return ordinal;
            })
        .filter(ordinal -> ordinal >= 0);
  }

  Optional<Double> minBandwidth() {
    return read("MIN_BW", "a number of GB/s", NcclTestsVariables::finite)
        .filter(least -> least != -1);
  }

  /** The collective with the traffic that nccl-tests gives it. */
  Collective withTraffic(Collective collective) {
    if (!(collective instanceof AllToAllV)) {
      return collective;
    }
    for (String name : List.of("ALLTOALLV_MATRIX_FILE", "ALLTOALLV_PRINT_SUMMARY")) {
      if (!environment.getOrDefault(PREFIX + name, "").strip().matches("0*")) {
        throw RanksumException.badInput(
            NcclTestsGaps.lacking("variable " + PREFIX + name, "Unset it"));
      }
    }
    double spread =
        read("ALLTOALLV_SPREAD", "a number from 0 to 1", NcclTestsVariables::finite).orElse(1.0);
    return new AllToAllV(new PartsByDistance(Math.clamp(spread, 0, 1)));
  }

  /** For a measurement that has no table. */
  void refuseThoseOfTheTable(String option) {
    RankSplit split = split();
    boolean splits =
        split.colourOf(0) != split.colourOf(Integer.MAX_VALUE)
            || (split.operator() == RankSplit.Operator.MOD && split.operand() > 1);
    if (splits || minBandwidth().orElse(0.0) > 0) {
      throw RanksumException.badInput(
          "%s%s does not go with %s. Unset it"
              .formatted(PREFIX, splits ? "SPLIT or _SPLIT_MASK" : "MIN_BW", option));
    }
  }

  private <T> Optional<T> read(String name, String expected, Function<String, T> parse) {
    String text = environment.getOrDefault(PREFIX + name, "").strip();
    try {
      return text.isEmpty()
          ? Optional.empty()
          : Optional.of(parse.apply(text.toUpperCase(Locale.ROOT)));
    } catch (NumberFormatException _) {
      throw RanksumException.badInput(
          "%s%s takes %s, not '%s'".formatted(PREFIX, name, expected, text));
    }
  }

  private static double finite(String text) {
    double value = Double.parseDouble(text);
    require(Double.isFinite(value));
    return value;
  }

  private static void require(boolean inRange) {
    if (!inRange) {
      throw new NumberFormatException();
    }
  }
}

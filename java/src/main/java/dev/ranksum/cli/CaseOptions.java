package dev.ranksum.cli;

import static dev.ranksum.data.BadInput.require;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.data.Sizes;
import dev.ranksum.scenario.sweep.cases.CountList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that choose what is reduced, for the commands that take all three. */
final class CaseOptions {
  @Option(names = "--count", paramLabel = "N", description = "Elements, such as 1000 or 2M.")
  @Nullable String count;

  @Option(
      names = {"-d", "--datatype"},
      paramLabel = "TYPE",
      description = "float, half, bfloat16, double, int8, uint8, int32, ...; a list, or all.")
  @Nullable String type;

  @Option(
      names = {"-o", "--op"},
      paramLabel = "OP",
      description = "sum, prod, min, max or avg; a list, or all.")
  @Nullable String op;

  OptionalLong count() {
    return count == null ? OptionalLong.empty() : OptionalLong.of(parseCount(count));
  }

  /** For a command that holds the whole message at once. */
  OptionalLong boundedCount() {
    require(count().orElse(0) <= CountList.LARGEST_COUNT, "--count takes at most 2^40 elements");
    return count();
  }

  static long parseCount(String count) {
    if (!count.strip().matches("\\d{1,17}[KMGkmg]?")) {
      throw RanksumException.badInput(
          "--count takes a whole number of elements, such as 1000 or 2M, not '" + count + "'");
    }
    return Sizes.parse(count);
  }

  List<ElementType> types(List<ElementType> otherwise) {
    return type == null ? otherwise : list(type, ElementType.values(), ElementType::parse);
  }

  List<ReduceOp> ops(List<ReduceOp> otherwise) {
    return op == null ? otherwise : list(op, ReduceOp.values(), ReduceOp::parse);
  }

  /** Reads "all" or a comma-separated list. */
  static <T> List<T> list(String typed, T[] all, Function<String, T> parse) {
    return isAll(typed)
        ? List.of(all)
        : Arrays.stream(typed.split(",", -1)).map(parse).distinct().toList();
  }

  /** "all" names nothing, so a refusal is then no error. */
  static boolean isAll(@Nullable String typed) {
    return typed != null && typed.strip().equalsIgnoreCase("all");
  }
}

package dev.ranksum.cli;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Sizes;
import dev.ranksum.scenario.tune.TuneScenario;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;

/** {@code bench --tune}. */
final class TuneOption {
  private static final Set<String> OWN = Set.of("--tune", "--sizes", "-d");
  private static final long LARGEST_USUAL_BYTES = 256 * Sizes.MIB;

  @Option(
      names = "--tune",
      paramLabel = "FILE",
      arity = "0..1",
      description = "Measure ll's tuning table instead, into FILE (default: beside the result).")
  @Nullable String file;

  TuneScenario scenario(List<OptionSpec> given, CaseOptions cases, @Nullable String sizes) {
    CommandSpec common = CommandSpec.forAnnotatedObject(new CommonOptions());
    for (OptionSpec option : given) {
      if (Arrays.stream(option.names()).noneMatch(OWN::contains)
          && common.findOption(option.longestName()) == null) {
        throw RanksumException.badInput(
            option.longestName() + " does not go with --tune, which takes -d and --sizes");
      }
    }
    return new TuneScenario(
        cases.types(List.of(ElementType.FLOAT, ElementType.BFLOAT16)),
        sizes == null ? usualSizes() : parseSizes(sizes),
        file == null || file.isEmpty() ? null : Path.of(file));
  }

  private static List<Long> usualSizes() {
    return LongStream.iterate(Sizes.KIB, size -> size <= LARGEST_USUAL_BYTES, size -> 2 * size)
        .boxed()
        .toList();
  }

  private static List<Long> parseSizes(String list) {
    List<Long> sizes = Bounds.sizes(list).stream().distinct().sorted().toList();
    if (sizes.getFirst() == 0) {
      throw RanksumException.badInput("--tune has nothing to time at a size of 0");
    }
    return sizes;
  }
}

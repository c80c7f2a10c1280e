package dev.ranksum.scenario.sweep.matrix;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ranksum.call.Collectives;
import dev.ranksum.data.BadInput;
import dev.ranksum.data.Choices;
import dev.ranksum.data.Durations;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.data.Sizes;
import dev.ranksum.data.TomlFile;
import dev.ranksum.data.TomlTable;
import dev.ranksum.oracle.Pattern;
import dev.ranksum.scenario.sweep.cases.Axis;
import dev.ranksum.scenario.sweep.cases.CountList;
import dev.ranksum.scenario.sweep.cases.Kind;
import dev.ranksum.scenario.sweep.cases.Places;
import dev.ranksum.scenario.sweep.matrix.Profile.Base;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads what follows {@code --profile}: a built-in name or a TOML file. */
public final class ProfileFile {
  private static final int FORMAT = 1;
  private static final List<String> KEYS =
      List.of(
          "format",
          "base",
          "kinds",
          "collectives",
          "roots",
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

  private final TomlTable table;

  private ProfileFile(JsonNode table) {
    this.table = new TomlTable(table, KEYS);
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
    return BadInput.naming(file, () -> new ProfileFile(table).profile());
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
    Base base = table.one("base", Base::parse).orElse(Base.QUICK);
    List<Long> counts =
        table.list("counts", ProfileFile::counts).stream().flatMap(List::stream).toList();
    List<Long> sizes = table.list("sizes", Sizes::parse);
    if (counts.size() + sizes.size() > CountList.LONGEST) {
      throw RanksumException.badInput(
          "it has more than " + CountList.LONGEST + " counts and sizes");
    }
    Optional<Long> calls = table.one("calls", ProfileFile::parseCalls);
    Duration usual = calls.isPresent() ? Duration.ZERO : Profile.of(base).soakTime();
    return new Profile(
        base,
        table.list("kinds", Kind::parse),
        table.has("collectives")
            ? table.list("collectives", Collectives::parse)
            : List.of(Collectives.ALL_REDUCE),
        table.list("roots", text -> Axis.ROOT.parse().apply(text).getFirst()),
        table.list("types", ElementType::parse),
        table.list("ops", ReduceOp::parse),
        table.list("patterns", Pattern::parse),
        table.list("places", Places::parse),
        table.list("algorithms", name -> name.toLowerCase(Locale.ROOT)),
        counts,
        sizes,
        table.one("max_size", Sizes::parse).orElse(Long.MAX_VALUE),
        table.one("duration", Durations::parse).orElse(usual),
        calls.orElse(0L));
  }

  private static List<Long> counts(String text) {
    return text.matches("\\d+ ?[KMGkmg]")
        ? List.of(Sizes.parse(text))
        : CountList.parse(text.replace(" ", ""));
  }
}

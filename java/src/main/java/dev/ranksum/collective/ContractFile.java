package dev.ranksum.collective;

import static dev.ranksum.data.BadInput.require;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ranksum.call.Accuracy;
import dev.ranksum.call.Collectives;
import dev.ranksum.collective.Contract.Usage;
import dev.ranksum.data.BadInput;
import dev.ranksum.data.Choices;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.data.Sizes;
import dev.ranksum.data.TomlFile;
import dev.ranksum.data.TomlTable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads a contract: from a TOML file, or the same keys from an adapter. */
public final class ContractFile {
  private static final int FORMAT = 1;
  private static final long LARGEST_ALIGNMENT = 256;
  private static final long LARGEST_MULTIPLE = Sizes.MIB;
  private static final List<String> KEYS =
      Stream.concat(
              Stream.of(
                  "format",
                  "collectives",
                  "types",
                  "ops",
                  "multiple_of",
                  "alignment",
                  "max_size",
                  "deterministic",
                  "strict",
                  "tolerance",
                  "quantised",
                  "quantized"),
              Stream.of(Usage.values()).map(Usage::label))
          .toList();

  private ContractFile() {}

  /** The file's keys replace those of {@code declared}. */
  public static Contract read(Path file, Contract declared) {
    return of(TomlFile.read(file, FORMAT), file.toString(), declared);
  }

  /** From the text of such a file. */
  public static Contract parse(String text, String source) {
    return of(TomlFile.parse(text, source, FORMAT), source);
  }

  /** {@code source} is named in complaints. */
  public static Contract of(JsonNode table, String source) {
    return of(table, source, Contract.UNDECLARED);
  }

  private static Contract of(JsonNode table, String source, Contract declared) {
    return BadInput.naming(source, () -> contract(new TomlTable(table, KEYS), declared));
  }

  private static Contract contract(TomlTable table, Contract declared) {
    Set<Usage> excluded =
        Stream.of(Usage.values())
            .filter(
                usage ->
                    !table.one(usage.label(), ContractFile::flag).orElse(declared.takes(usage)))
            .collect(Collectors.toUnmodifiableSet());
    require(
        !excluded.containsAll(List.of(Usage.IN_PLACE, Usage.OUT_OF_PLACE)),
        "in_place and out_of_place cannot both be false");
    Contract contract =
        new Contract(
            table.has("collectives")
                ? table.list("collectives", Collectives::parse)
                : declared.collectives(),
            table.has("types") ? table.list("types", ElementType::parse) : declared.types(),
            table.has("ops") ? table.list("ops", ReduceOp::parse) : declared.ops(),
            table.one("multiple_of", Sizes::parse).orElse(declared.multipleOf()),
            table.one("alignment", Sizes::parse).orElse(declared.alignment()),
            table.one("max_size", Sizes::parse).orElse(declared.maxBytes()),
            excluded,
            table.one("deterministic", ContractFile::flag).orElse(declared.deterministic()),
            accuracy(table, declared.accuracy()));
    require(
        contract.multipleOf() >= 1 && contract.multipleOf() <= LARGEST_MULTIPLE,
        "multiple_of takes 1 byte to 1 MiB");
    require(
        Long.bitCount(contract.alignment()) == 1 && contract.alignment() <= LARGEST_ALIGNMENT,
        "alignment takes a power of two up to 256");
    require(contract.maxBytes() >= contract.multipleOf(), "max_size leaves no message to send");
    return contract;
  }

  private static Accuracy accuracy(TomlTable table, Accuracy declared) {
    List<Accuracy> given = new ArrayList<>();
    table
        .table("tolerance", List.of("absolute", "relative"))
        .map(
            own ->
                Accuracy.tolerance(
                    own.one("absolute", ContractFile::number).orElse(0.0),
                    own.one("relative", ContractFile::number).orElse(0.0)))
        .ifPresent(given::add);
    for (String spelling : List.of("quantised", "quantized")) {
      table
          .table(spelling, List.of("bits", "block", "stages"))
          .map(
              own ->
                  Accuracy.quantised(
                      needed(own, "bits"),
                      needed(own, "block"),
                      own.one("stages", ContractFile::whole).orElse(1)))
          .ifPresent(given::add);
    }
    Optional<Boolean> strict = table.one("strict", ContractFile::flag);
    if (strict.orElse(false)) {
      given.add(Accuracy.STRICT);
    }
    require(given.size() <= 1, "give only one of strict = true, [tolerance] and [quantised]");
    if (!given.isEmpty()) {
      return given.getFirst();
    }
    return strict.isPresent() && declared.strict() ? Accuracy.LENIENT : declared;
  }

  private static int needed(TomlTable table, String key) {
    return table
        .one(key, ContractFile::whole)
        .orElseThrow(() -> RanksumException.badInput("[quantised] needs " + key));
  }

  private static boolean flag(String text) {
    return Choices.pick("value", text, List.of(true, false), String::valueOf);
  }

  private static int whole(String text) {
    require(text.strip().matches("\\d{1,9}"), "'" + text + "' is not a whole number");
    return Integer.parseInt(text.strip());
  }

  private static double number(String text) {
    require(
        text.strip().matches("\\d*\\.?\\d+([eE][-+]?\\d{1,2})?"),
        "'" + text + "' is not a number of at least 0, such as 0.01");
    return Double.parseDouble(text);
  }
}

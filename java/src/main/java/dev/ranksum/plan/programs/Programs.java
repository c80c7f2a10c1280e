package dev.ranksum.plan.programs;

import dev.ranksum.data.Choices;
import dev.ranksum.data.RanksumException;
import dev.ranksum.plan.Plan;
import dev.ranksum.plan.dsl.Algorithm;
import dev.ranksum.plan.dsl.Program;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Finds and runs the program that {@code plan build} names. */
public final class Programs {
  public static final List<String> BUILT_IN = List.of("allpairs-packet", "ring", "hierarchical");

  private static final String SOURCE_SUFFIX = ".java";
  private static final List<String> KNOWN =
      Stream.concat(BUILT_IN.stream(), Stream.of("FILE" + SOURCE_SUFFIX)).toList();

  private Programs() {}

  /** {@code name} is a built-in program's, or the path of a Java source file. */
  public static Program define(String name, int ranks, int instances) {
    requireWithin("--ranks", ranks, Plan.MAX_RANKS);
    requireWithin("--instances", instances, Plan.MAX_BLOCKS);
    boolean isSource = name.endsWith(SOURCE_SUFFIX);
    String stem =
        isSource
            ? name.substring(name.lastIndexOf('/') + 1, name.length() - SOURCE_SUFFIX.length())
            : name.toLowerCase(Locale.ROOT);
    Algorithm algorithm = isSource ? new SourceFile(Path.of(name)) : builtIn(stem);
    if (!isSource) {
      // Larger ones would pass the limits of a program or a file only after most of a minute.
      requireWithin("--ranks of " + stem, ranks, algorithm instanceof AllPairsPacket ? 72 : 128);
    }
    // MSCCL++ caches plans by name, so each shape needs its own.
    Program program = new Program("%s-g%d-i%d".formatted(stem, ranks, instances), ranks, instances);
    try {
      algorithm.define(program);
    } catch (RanksumException mistake) {
      throw isSource ? mistake : blameOptions(mistake, stem, ranks, instances);
    }
    return program;
  }

  /** The user did not write a built-in program, so its line would tell them nothing. */
  private static RanksumException blameOptions(
      RanksumException mistake, String name, int ranks, int instances) {
    String cause = String.valueOf(mistake.getMessage()).replaceFirst("^\\w+\\.java:\\d+: ", "");
    return new RanksumException(
        mistake.kind(),
        "%s cannot be built with --ranks %d --instances %d: %s"
            .formatted(name, ranks, instances, cause),
        mistake);
  }

  private static Algorithm builtIn(String name) {
    return switch (name) {
      case "allpairs-packet" -> new AllPairsPacket();
      case "ring" -> new Ring();
      case "hierarchical" -> new HierarchicalProgram();
      default -> throw Choices.unknown("program", name, KNOWN);
    };
  }

  private static void requireWithin(String option, int value, int most) {
    if (value < 1 || value > most) {
      throw RanksumException.badInput(
          "%s must be from 1 to %d, not %d".formatted(option, most, value));
    }
  }
}

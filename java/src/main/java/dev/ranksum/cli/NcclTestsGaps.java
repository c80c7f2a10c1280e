package dev.ranksum.cli;

import dev.ranksum.data.RanksumException;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import picocli.CommandLine.IModelTransformer;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** What nccl-tests has and {@code bench} lacks. Each is refused by name, and never ignored. */
final class NcclTestsGaps implements IModelTransformer {
  private record Flag(String letter, String name, String instead) {}

  private static final String DROP = "Leave it out";
  private static final String PERCENTILES = "The median, p95 and minimum are always reported";
  private static final List<Flag> FLAGS =
      List.of(
          new Flag("-N", "--run_cycles", "Use --samples, or run it again"),
          new Flag("-p", "--parallel_init", "Ranks always start in parallel"),
          new Flag("-r", "--root", "An all-reduce has no root"),
          new Flag("-z", "--blocking", "The tokens command times calls one at a time"),
          new Flag("-y", "--stream_null", DROP),
          new Flag("-C", "--report_cputime", "The host's time to enqueue is always reported"),
          new Flag("-S", "--report_timestamps", DROP),
          new Flag("-x", "--cta_policy", "Set NCCL_CTA_POLICY"),
          new Flag("-D", "--device_implementation", DROP),
          new Flag("-V", "--device_cta_count", DROP),
          new Flag("-M", "--memory", "Use the memory command"),
          new Flag("-I", "--per_iter_timing", PERCENTILES),
          new Flag("-K", "--per_iter_skip", PERCENTILES));

  @Override
  public CommandSpec transform(CommandSpec spec) {
    for (Flag flag : FLAGS) {
      spec.addOption(
          OptionSpec.builder(flag.letter(), flag.name())
              .type(String.class)
              .arity("0..1")
              .hidden(true)
              .build());
    }
    return spec;
  }

  static void refuse(List<OptionSpec> given, CaseOptions cases, Set<String> variables) {
    for (Flag flag : FLAGS) {
      if (given.stream().anyMatch(option -> option.longestName().equals(flag.name()))) {
        throw lacking(flag.letter() + " (" + flag.name() + ")", flag.instead());
      }
    }
    for (String type : List.of("f8e4m3", "f8e5m2")) {
      if (Objects.toString(cases.type, "").toLowerCase(Locale.ROOT).contains(type)) {
        throw lacking("type " + type, "int8 moves the same number of bytes");
      }
    }
    if (Objects.toString(cases.op, "").toLowerCase(Locale.ROOT).contains("mulsum")) {
      throw lacking("operation mulsum", "The nearest is avg");
    }
    for (String variable : variables.stream().sorted().toList()) {
      if (variable.startsWith("NCCL_TESTS_")) {
        throw lacking("variable " + variable, "Unset it");
      }
    }
  }

  private static RanksumException lacking(String what, String instead) {
    return RanksumException.badInput("bench does not support nccl-tests' " + what + ". " + instead);
  }
}

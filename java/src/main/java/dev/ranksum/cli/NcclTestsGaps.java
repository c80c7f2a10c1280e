package dev.ranksum.cli;

import dev.ranksum.data.RanksumException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.Stack;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.IParameterPreprocessor;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;

/** What nccl-tests has and {@code bench} lacks. Each is refused by name, and never ignored. */
final class NcclTestsGaps implements IParameterPreprocessor {
  private record Flag(String letter, String name, String instead) {
    boolean isIn(String word) {
      return word.matches(letter + "=?\\d*|" + name + "(=.*)?");
    }
  }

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

  /** Sees the words before they are parsed, since {@code -V} would be taken for --version. */
  @Override
  public boolean preprocess(
      Stack<String> words, CommandSpec command, @Nullable ArgSpec none, Map<String, Object> info) {
    boolean asksForVersion = words.size() == 1 && words.peek().equals("-V");
    for (Flag flag : FLAGS) {
      if (!asksForVersion && words.stream().anyMatch(flag::isIn)) {
        String names = flag.letter() + " (" + flag.name() + ")";
        throw new ParameterException(command.commandLine(), lacking(names, flag.instead()));
      }
    }
    return false;
  }

  static void refuse(CaseOptions cases, Set<String> variables) {
    if (Objects.toString(cases.op, "").toLowerCase(Locale.ROOT).contains("mulsum")) {
      throw RanksumException.badInput(lacking("operation mulsum", "The nearest is avg"));
    }
    for (String variable : variables.stream().sorted().toList()) {
      if (variable.startsWith("NCCL_TESTS_")) {
        throw RanksumException.badInput(lacking("variable " + variable, "Unset it"));
      }
    }
  }

  private static String lacking(String what, String instead) {
    return "bench does not support nccl-tests' " + what + ". " + instead;
  }
}

package dev.ranksum.cli;

import dev.ranksum.data.RanksumException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Stack;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.IParameterPreprocessor;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;

/**
 * What nccl-tests has and {@code bench} lacks. Each is refused by name, unless it is given a value
 * with which nccl-tests does what it does without it.
 */
final class NcclTestsGaps implements IParameterPreprocessor {
  /** {@code usual} is a pattern for the values that change nothing. */
  private record Flag(String letter, String name, String usual, String instead) {
    /** What follows the flag within a word, or null if the word is not this flag. */
    @Nullable String valueIn(String word) {
      Matcher flag = Pattern.compile("(?:" + letter + "=?|" + name + "(?:=|$))(.*)").matcher(word);
      return flag.matches() ? flag.group(1) : null;
    }
  }

  private static final String ZERO = "(0[xXb])?0+";
  private static final String ONE = "(0[xXb])?0*1";
  private static final String SPLIT = "NCCL_TESTS_SPLIT";
  private static final String SPLIT_MASK = "NCCL_TESTS_SPLIT_MASK";

  /** The only variables that all_reduce_perf reads, each with the values that change nothing. */
  private static final Map<String, String> VARIABLES =
      Map.of(
          SPLIT_MASK,
          "|" + ZERO,
          SPLIT,
          "(?i)(AND|&)\\s*%s|(MOD|%%)\\s*%s|(?!AND|OR|MOD|DIV|[&|%%/]).*".formatted(ZERO, ONE),
          "NCCL_TESTS_DEVICE",
          "-1",
          "NCCL_TESTS_MIN_BW",
          "|-[\\d.]+|0+\\.?0*");

  private static final String DROP = "Leave it out";
  private static final String PERCENTILES = "The median, p95 and minimum are always reported";
  private static final List<Flag> FLAGS =
      List.of(
          new Flag("-N", "--run_cycles", ONE, "Use --samples, or run it again"),
          new Flag("-p", "--parallel_init", ZERO, "Ranks always start in parallel"),
          new Flag("-r", "--root", ZERO, "An all-reduce has no root"),
          new Flag("-z", "--blocking", ZERO, "The tokens command times calls one at a time"),
          new Flag("-y", "--stream_null", ZERO, DROP),
          new Flag("-C", "--report_cputime", ZERO, "The host's time to enqueue is always reported"),
          new Flag("-S", "--report_timestamps", ZERO, DROP),
          new Flag("-x", "--cta_policy", "-1|" + ZERO, "Set NCCL_CTA_POLICY"),
          new Flag("-D", "--device_implementation", ZERO, DROP),
          new Flag("-V", "--device_cta_count", "16", DROP),
          new Flag("-M", "--memory", ZERO, "Use the memory command"),
          new Flag("-I", "--per_iter_timing", ZERO, PERCENTILES),
          new Flag("-K", "--per_iter_skip", ZERO, PERCENTILES));

  /** Sees the words before they are parsed, since {@code -V} would be taken for --version. */
  @Override
  public boolean preprocess(
      Stack<String> words, CommandSpec command, @Nullable ArgSpec none, Map<String, Object> info) {
    if (words.size() == 1 && words.peek().equals("-V")) {
      return false;
    }
    List<String> kept = new ArrayList<>();
    while (!words.isEmpty()) {
      String word = words.pop();
      Flag flag =
          FLAGS.stream().filter(each -> each.valueIn(word) != null).findFirst().orElse(null);
      if (flag == null) {
        kept.add(word);
        continue;
      }
      String value = Objects.requireNonNull(flag.valueIn(word));
      if (!(value.isEmpty() && !words.isEmpty() ? words.pop() : value).matches(flag.usual())) {
        String names = flag.letter() + " (" + flag.name() + ")";
        throw new ParameterException(command.commandLine(), lacking(names, flag.instead()));
      }
    }
    words.addAll(kept.reversed());
    return false;
  }

  static void refuse(CaseOptions cases, Map<String, String> variables) {
    if (Objects.toString(cases.op, "").toLowerCase(Locale.ROOT).contains("mulsum")) {
      throw RanksumException.badInput(lacking("operation mulsum", "The nearest is avg"));
    }
    for (Map.Entry<String, String> usual : new TreeMap<>(VARIABLES).entrySet()) {
      String name = usual.getKey();
      String value = variables.get(name);
      boolean overridden = name.equals(SPLIT) && variables.containsKey(SPLIT_MASK);
      if (value != null && !overridden && !value.strip().matches(usual.getValue())) {
        throw RanksumException.badInput(lacking("variable " + name, "Unset it"));
      }
    }
  }

  private static String lacking(String what, String instead) {
    return "bench does not support nccl-tests' " + what + ". " + instead;
  }
}

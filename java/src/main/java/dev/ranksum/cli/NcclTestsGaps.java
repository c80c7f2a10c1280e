package dev.ranksum.cli;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.Stack;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.IParameterPreprocessor;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;

/**
 * Sees nccl-tests' rarer flags before they are parsed. One whose value changes nothing is dropped,
 * so it goes with any use of {@code bench}. Otherwise, one that bench lacks is refused by name.
 */
final class NcclTestsGaps implements IParameterPreprocessor {
  /**
   * {@code usual} matches the values that change nothing; {@code instead} is empty unless lacked.
   */
  private record Flag(String letter, String name, String usual, String instead) {
    /** What follows the flag within a word, or null if the word is not this flag. */
    @Nullable String valueIn(String word) {
      Matcher flag = Pattern.compile("(?:" + letter + "=?|" + name + "(?:=|$))(.*)").matcher(word);
      return flag.matches() ? flag.group(1) : null;
    }
  }

  private static final String ZERO = "(0[xXb])?0+";
  private static final String ONE = "(0[xXb])?0*1";
  private static final String DEVICE_API = "ranksum does not use NCCL's device API";
  private static final List<Flag> FLAGS =
      List.of(
          new Flag("-N", "--run_cycles", ONE, ""),
          new Flag("-p", "--parallel_init", ZERO, ""),
          new Flag("-r", "--root", ZERO, ""),
          new Flag("-z", "--blocking", ZERO, ""),
          new Flag("-C", "--report_cputime", ZERO, ""),
          new Flag("-S", "--report_timestamps", ZERO, ""),
          new Flag("-M", "--memory", ZERO, ""),
          new Flag("-I", "--per_iter_timing", ZERO, ""),
          new Flag("-K", "--per_iter_skip", ZERO, ""),
          new Flag("-y", "--stream_null", ZERO, "Leave it out"),
          new Flag("-x", "--cta_policy", "-1|" + ZERO, "Set NCCL_CTA_POLICY"),
          new Flag("-D", "--device_implementation", ZERO, DEVICE_API),
          new Flag("-V", "--device_cta_count", "16", DEVICE_API));

  /** Sees the words before they are parsed, since {@code -V} would be taken for --version. */
  @Override
  public boolean preprocess(
      Stack<String> words, CommandSpec command, @Nullable ArgSpec none, Map<String, Object> info) {
    if (words.size() == 1 && words.peek().equals("-V")) {
      return false;
    }
    List<String> kept = new ArrayList<>();
    Set<Flag> changed = new HashSet<>();
    while (!words.isEmpty()) {
      String word = words.pop();
      Flag flag =
          FLAGS.stream().filter(each -> each.valueIn(word) != null).findFirst().orElse(null);
      if (flag == null) {
        kept.add(word);
        continue;
      }
      String joined = Objects.requireNonNull(flag.valueIn(word));
      String value = joined.isEmpty() && !words.isEmpty() ? words.pop() : joined;
      if (value.matches(flag.usual()) && !changed.contains(flag)) {
        continue;
      }
      if (!flag.instead().isEmpty()) {
        String names = flag.letter() + " (" + flag.name() + ")";
        throw new ParameterException(command.commandLine(), lacking(names, flag.instead()));
      }
      changed.add(flag);
      kept.add(flag.name() + "=" + value);
    }
    words.addAll(kept.reversed());
    return false;
  }

  static String lacking(String what, String instead) {
    return "bench does not support nccl-tests' " + what + ". " + instead;
  }
}

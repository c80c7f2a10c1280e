package dev.ranksum.collective.ll;

import dev.ranksum.data.ElementType;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A tuning table resolved for one communicator, so that a look-up allocates nothing. */
final class AlgorithmChooser {
  private static final int ONE_SHOT_REACH = 3;

  private final Rule[][] series = new Rule[2 * ElementType.values().length][];

  /** Where {@code forced} is given, the table lends only the shapes that it has for it. */
  AlgorithmChooser(TuningTable table, int ranks, @Nullable LlAlgorithm forced) {
    for (ElementType type : ElementType.values()) {
      for (boolean mapped : new boolean[] {false, true}) {
        series[index(type, mapped)] =
            table.series(ranks, type, mapped).stream()
                .map(rule -> forced == null ? rule : withAlgorithm(rule, forced))
                .toArray(Rule[]::new);
      }
    }
  }

  private static Rule withAlgorithm(Rule rule, LlAlgorithm algorithm) {
    return rule.choice().algorithm() == algorithm
        ? rule
        : new Rule(
            rule.ranks(), rule.type(), rule.mapped(), rule.upToBytes(), Choice.of(algorithm));
  }

  Choice choose(long bytes, ElementType type, boolean mapped) {
    Rule[] rules = series[index(type, mapped)];
    int row = 0;
    while (bytes > rules[row].upToBytes()) {
      row++;
    }
    return rules[row].choice();
  }

  /**
   * For calls on plain buffers whose next way after one shot costs far more than an all-reduce's
   * second hop: one shot reaches further into the sizes of two-shot.
   */
  Choice chooseFavouringOneShot(long bytes, ElementType type) {
    Choice usual = choose(bytes, type, false);
    Choice shorter = choose(bytes / ONE_SHOT_REACH, type, false);
    return usual.algorithm() == LlAlgorithm.TWO_SHOT && shorter.algorithm() == LlAlgorithm.ONE_SHOT
        ? shorter
        : usual;
  }

  List<Rule> rules(ElementType type, boolean mapped) {
    return Arrays.asList(series[index(type, mapped)]);
  }

  private static int index(ElementType type, boolean mapped) {
    return 2 * type.code() + (mapped ? 1 : 0);
  }
}

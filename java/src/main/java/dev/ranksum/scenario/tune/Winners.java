package dev.ranksum.scenario.tune;

import dev.ranksum.collective.ll.Choice;
import dev.ranksum.collective.ll.Rule;
import dev.ranksum.data.ElementType;
import dev.ranksum.report.Timing;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Turns the timings at rising sizes into one series of rules. */
final class Winners {
  /** The choice of the size before stays unless it loses by more than this, which is noise. */
  private static final double TOLERATED_LOSS = 1.02;

  private final int ranks;
  private final ElementType type;
  private final boolean mapped;
  private final List<Rule> ended = new ArrayList<>();
  private @Nullable Choice current;
  private long lastBytes;

  Winners(int ranks, ElementType type, boolean mapped) {
    this.ranks = ranks;
    this.type = type;
    this.mapped = mapped;
  }

  /** Returns the choice for this size, with its timing. */
  Map.Entry<Choice, Timing> add(long bytes, Map<Choice, Timing> timings) {
    Map.Entry<Choice, Timing> best =
        Collections.min(
            timings.entrySet(), Comparator.comparingDouble(entry -> entry.getValue().median()));
    if (current != null) {
      Timing kept = timings.get(current);
      if (kept != null && kept.median() <= TOLERATED_LOSS * best.getValue().median()) {
        best = Map.entry(current, kept);
      } else {
        long crossover = (long) Math.sqrt((double) lastBytes * bytes);
        ended.add(new Rule(ranks, type, mapped, crossover, current));
      }
    }
    current = best.getKey();
    lastBytes = bytes;
    return best;
  }

  List<Rule> rules() {
    List<Rule> rules = new ArrayList<>(ended);
    if (current != null) {
      rules.add(new Rule(ranks, type, mapped, Rule.UNLIMITED, current));
    }
    return rules;
  }
}

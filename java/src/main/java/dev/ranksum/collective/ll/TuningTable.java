package dev.ranksum.collective.ll;

import dev.ranksum.data.ElementType;
import dev.ranksum.device.DeviceKind;
import java.util.Comparator;
import java.util.List;

/**
 * Which algorithm and launch shape to use on one node, by rank count, type, buffers and size.
 *
 * @param measuredOn the hardware, for people to read
 */
public record TuningTable(DeviceKind device, String measuredOn, List<Rule> rules) {
  /**
   * The rules for such calls, by rising size. They are those of the least rank count that is not
   * below {@code ranks}, or else of the greatest; and of the type, or else of the nearest to it.
   */
  List<Rule> series(int ranks, ElementType type, boolean mapped) {
    Rule best =
        rules.stream()
            .filter(rule -> mapped || !rule.mapped())
            .min(
                Comparator.<Rule>comparingInt(rule -> rule.ranks() < ranks ? 1 : 0)
                    .thenComparingInt(rule -> Math.abs(rule.ranks() - ranks))
                    .thenComparing(rule -> rule.mapped() != mapped)
                    .thenComparingInt(rule -> distance(rule, type)))
            .orElseThrow();
    return rules.stream().filter(best::isInSeriesOf).toList();
  }

  private static int distance(Rule rule, ElementType type) {
    ElementType own = rule.type();
    if (own == null) {
      return 1;
    }
    return own == type ? 0 : 2 + Math.abs(own.bytes() - type.bytes());
  }
}

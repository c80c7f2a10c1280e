package dev.ranksum.report;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BinaryOperator;

/** What contracts let pass in a run's cases, as clauses for its verdict. */
public final class Allowances {
  /** A case's detail: the text of each warning, by its kind. */
  public static final String WARNINGS = "warnings";

  /** A case's detail: the {@code error} that came nearest to its {@code bound}. */
  public static final String LARGEST_ERROR = "largest_error";

  private record Seen(double error, double bound) {}

  private Allowances() {}

  static List<String> of(List<CaseResult> cases) {
    Map<String, Integer> warned = new LinkedHashMap<>();
    Map<String, Seen> largest = new LinkedHashMap<>();
    Comparator<Seen> byShare = Comparator.comparingDouble(seen -> seen.error() / seen.bound());
    for (CaseResult each : cases) {
      String backend = String.valueOf(each.backend());
      if (each.details().get(WARNINGS) instanceof Map<?, ?> warnings) {
        warnings
            .keySet()
            .forEach(kind -> warned.merge(backend + " has the warning " + kind, 1, Integer::sum));
      }
      if (!each.failed()
          && each.details().get(LARGEST_ERROR) instanceof Map<?, ?> seen
          && seen.get("error") instanceof Number error
          && seen.get("bound") instanceof Number bound) {
        largest.merge(
            backend,
            new Seen(error.doubleValue(), bound.doubleValue()),
            BinaryOperator.maxBy(byShare));
      }
    }
    List<String> clauses = new ArrayList<>();
    largest.forEach(
        (backend, seen) ->
            clauses.add(
                String.format(
                    Locale.ROOT,
                    "%s erred by %.3g where its contract allows %.3g",
                    backend,
                    seen.error(),
                    seen.bound())));
    warned.forEach((warning, count) -> clauses.add(warning + " in " + Words.count(count, "case")));
    return clauses;
  }
}

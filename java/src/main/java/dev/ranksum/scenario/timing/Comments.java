package dev.ranksum.scenario.timing;

import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Failure;
import dev.ranksum.report.Timing;
import java.io.PrintStream;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** Prints lines that start with {@code #}, which parsers of a table's rows skip. */
public final class Comments {
  private Comments() {}

  public static void print(PrintStream out, String text) {
    text.lines().forEach(line -> out.println(("# " + line).stripTrailing()));
  }

  /** Prints each failure of a case, and the command that repeats it. */
  public static void printFailures(PrintStream out, CaseResult result) {
    for (Failure failure : result.failures()) {
      print(
          out,
          "%s: %s, %s: %s"
              .formatted(
                  result.status().label().toUpperCase(Locale.ROOT),
                  result.backend(),
                  result.title(),
                  failure.diagnosis()));
      if (failure.reproducer() != null) {
        print(out, "  Repeat it with: " + failure.reproducer());
      }
    }
  }

  /** Lines of right-aligned columns, as wide as their cells. Rows have equal lengths. */
  public static List<String> columns(List<List<String>> rows) {
    int[] widths =
        IntStream.range(0, rows.getFirst().size())
            .map(i -> rows.stream().mapToInt(row -> row.get(i).length()).max().orElse(0))
            .toArray();
    return rows.stream()
        .map(
            row ->
                String.join(
                    "  ",
                    IntStream.range(0, widths.length)
                        .mapToObj(i -> " ".repeat(widths[i] - row.get(i).length()) + row.get(i))
                        .toList()))
        .toList();
  }

  public static String decimal(double value) {
    return String.format(Locale.ROOT, "%.2f", value);
  }

  /** One case's median time over another's, or a dash unless both ran and neither failed. */
  public static String ratio(CaseResult over, CaseResult under) {
    Timing top = over.timeUs();
    Timing bottom = under.timeUs();
    if (top == null || bottom == null || over.failed() || under.failed() || bottom.median() == 0) {
      return "-";
    }
    return decimal(top.median() / bottom.median());
  }

  /** A case's verdict as a table shows it. */
  public static String verdict(CaseResult result) {
    if (result.failed()) {
      return result.status().label().toUpperCase(Locale.ROOT);
    }
    if (result.timeUs() == null) {
      return "unsupported";
    }
    return result.checkedCalls() == 0 ? "unchecked" : "right";
  }
}

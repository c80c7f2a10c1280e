package dev.ranksum.scenario.timing;

import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Failure;
import dev.ranksum.report.Timing;
import java.io.PrintStream;
import java.util.Locale;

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
                  result.status().name(), result.backend(), result.title(), failure.diagnosis()));
      if (result.note() != null) {
        print(out, "  " + result.note());
      }
      if (failure.reproducer() != null) {
        print(out, "  Repeat it with: " + failure.reproducer());
      }
    }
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
      return result.status().name();
    }
    if (result.timeUs() == null) {
      return "unsupported";
    }
    return result.checkedCalls() == 0 ? "unchecked" : "right";
  }
}

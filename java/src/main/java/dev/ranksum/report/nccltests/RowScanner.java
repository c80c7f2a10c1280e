package dev.ranksum.report.nccltests;

import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds the table's rows among other text. A row is printed in parts, its head and then each half,
 * and a tag or another process's output may land after any of them with no space between. So each
 * part is sought by its own form, and what lies around it need not be known.
 */
final class RowScanner {
  private static final String OP = "(?:sum|prod|min|max|avg|mulsum|none)";
  private static final String TYPE =
      "[a-z]\\w{1,15}+(?=\\s++" + OP + ")|u?int(?:8|32|64)|half|float|double|bfloat16";
  private static final Pattern HEAD =
      Pattern.compile(
          "(?<![\\d.])(\\d{1,18}+)\\s++(\\d{1,18}+)\\s++(" + TYPE + ")(?:\\s++(" + OP + "))?");
  private static final Pattern ROOT =
      Pattern.compile("(\\s++)(-1|\\d{1,6})(?!\\d*+\\.\\d+\\s)(\\S?)");
  private static final int ROOT_WIDTH = 8;

  private static final String NUMBER =
      "(?:\\d{1,18}+(?:\\.\\d{1,9}+)?+(?:e[+-]\\d\\d)?+|-?inf|-?nan)";

  /** No count starts with 0 but 0 itself, so digits that follow one are another's. */
  private static final String WRONG =
      "N/A|-?inf|-?nan|\\d(?:\\.\\d{1,9})?e[+-]\\d\\d|0(?!\\.\\d)|[1-9]\\d{0,17}+(?!\\.\\d)";

  private static final Pattern HALF =
      Pattern.compile(
          "(?<![\\w.,-])(?<time>%1$s)\\s++(?<algbw>%1$s)\\s++(?<busbw>%1$s)(?<gap>\\s++)(?<wrong>%2$s)"
              .formatted(NUMBER, WRONG));

  /** The gaps of a half as it is printed, before an editor or a web page narrows them. */
  private static final Pattern ALIGNED =
      Pattern.compile("\\S++(\\s{2,}+\\d++\\.\\d++){2}\\s{2,}+\\S++");

  private static final Pattern PER_ITERATION =
      Pattern.compile("(?<![\\w.,-])%1$s(\\s++%1$s){2}\\s++\\d++\\.\\d\\d?".formatted(NUMBER));

  private final RunMerger rounds;
  private boolean hasRoot = true;
  private boolean perIteration;
  private int wrongWidth = 8;

  /** Old versions give the largest error, which need not be zero, in place of a count. */
  private boolean countsWrong = true;

  private ReportedCase.@Nullable Head pending;
  private boolean inPlace;
  private boolean awaitsPerIteration;

  RowScanner(RunMerger rounds) {
    this.rounds = rounds;
  }

  /** The columns have changed between versions, so they are taken from the table's own header. */
  void header(String line) {
    List<String> columns = List.of(line.replace("cputime", "time").split("\\s+", 64));
    hasRoot = columns.contains("root");
    perIteration = columns.contains("i_min");
    countsWrong = !columns.contains("error");
    wrongWidth = line.contains("busbw #wrong") ? 7 : 8;
    if (columns.indexOf("time") == columns.lastIndexOf("time")) {
      rounds.damaged("its table lacks the out-of-place or the in-place columns");
    }
  }

  boolean countsWrong() {
    return countsWrong;
  }

  static boolean startsRow(String line) {
    return HEAD.matcher(line).find();
  }

  void requireWholeRow(String where) {
    if (pending != null) {
      rounds.damaged(where + ": the row above it is cut short or garbled");
    }
    pending = null;
  }

  /** Adds the halves that a line holds to the round. */
  void scan(String line, String where, ProgramRun round) {
    Matcher head = HEAD.matcher(line);
    int from = 0;
    while (head.find(from)) {
      halves(line, from, head.start(), where, round);
      requireWholeRow(where);
      from = begin(head, line);
    }
    halves(line, from, line.length(), where, round);
  }

  private int begin(Matcher head, String line) {
    Matcher root = ROOT.matcher(line).region(head.end(), line.length());
    boolean rooted = hasRoot && root.lookingAt();
    pending =
        new ReportedCase.Head(
            Long.parseLong(head.group(1)),
            Long.parseLong(head.group(2)),
            head.group(3),
            Objects.toString(head.group(4), ""),
            rooted
                ? Integer.parseInt(
                    cell(root.group(1), root.group(2), !root.group(3).isEmpty(), ROOT_WIDTH))
                : -1);
    inPlace = false;
    awaitsPerIteration = false;
    return rooted ? root.end(2) : head.end();
  }

  private void halves(String line, int start, int end, String where, ProgramRun round) {
    Matcher half = HALF.matcher(line);
    int from = start;
    int lastPart = start;
    while (true) {
      if (awaitsPerIteration) {
        Matcher figures = PER_ITERATION.matcher(line).region(from, end);
        if (!figures.find()) {
          return;
        }
        awaitsPerIteration = false;
        from = figures.end();
        lastPart = from;
      }
      if (!half.region(from, end).useTransparentBounds(true).find()) {
        return;
      }
      boolean adjacent =
          from > 0 && from == lastPart && line.substring(from, half.start()).isBlank();
      boolean aligned = ALIGNED.matcher(half.group()).matches();
      ReportedCase.Head head = pending;
      if (head != null && (adjacent || aligned || fits(head, half))) {
        round.rows.add(row(head, half, line));
        awaitsPerIteration = perIteration;
        pending = inPlace ? null : head;
        inPlace = true;
        from = half.end();
        lastPart = from;
      } else if (head == null && aligned && !adjacent && !round.rows.isEmpty() && !round.ended) {
        rounds.damaged(where + " has figures that belong to no row");
        return;
      } else {
        from = half.end("time");
      }
    }
  }

  /** Whether the bandwidth is this row's size over the time, as no stranger's numbers would be. */
  private static boolean fits(ReportedCase.Head head, Matcher half) {
    double algbw = head.bytes() / number(half.group("time")) / 1e3;
    return half.group().contains(".")
        && Math.abs(algbw - number(half.group("algbw"))) <= 0.01 + 0.02 * algbw;
  }

  private ReportedCase row(ReportedCase.Head head, Matcher half, String line) {
    boolean glued = half.end() < line.length() && !Character.isWhitespace(line.charAt(half.end()));
    String cell = cell(half.group("gap"), half.group("wrong"), glued, wrongWidth);
    boolean checked = !cell.equals("N/A");
    double wrong = checked && countsWrong ? number(cell) : 0;
    return new ReportedCase(
        head,
        inPlace,
        number(half.group("time")),
        number(half.group("algbw")),
        number(half.group("busbw")),
        checked,
        Double.isNaN(wrong) ? 1 : (long) wrong);
  }

  /** A whole number that runs into other text, such as a host named 9a41, ends with its column. */
  private static String cell(String gap, String text, boolean glued, int width) {
    boolean digits = text.chars().allMatch(Character::isDigit);
    return glued && digits && gap.length() > 2
        ? text.substring(0, Math.clamp(width - (long) gap.length(), 1, text.length()))
        : text;
  }

  private static double number(String text) {
    return text.endsWith("nan") || text.endsWith("inf") ? Double.NaN : Double.parseDouble(text);
  }
}

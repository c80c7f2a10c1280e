package dev.ranksum.report.nccltests;

import dev.ranksum.data.RanksumException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads the table that all_reduce_perf prints, by its own header, since the columns have changed.
 */
final class Log {
  /** What mpirun --tag-output, srun -l and NCCL_DEBUG add to lines. */
  private static final Pattern TAG =
      Pattern.compile("^(\\[[^\\]]{1,80}\\]<std(out|err)>:|\\s*\\d+: )");

  /** The host's name follows a row's last cell with no space between. */
  private static final Pattern DEBUG =
      Pattern.compile("(^\\d|(?<!N/)[A-Za-z])[\\w.-]{0,80}:\\d+:\\d+ \\[\\d+\\] .*");

  private static final Pattern ROW =
      Pattern.compile("\\d{1,18}\\s+\\d{1,18}\\s+[a-z]\\w+\\s+[a-z]+(\\s.*)?");
  private static final Pattern REST_OF_ROW =
      Pattern.compile("\\d+\\.?\\d*(\\s+(\\d[\\d.e+-]*|N/A))+");
  private static final Pattern RANK =
      Pattern.compile(
          "#\\s+Rank\\s+(\\d{1,6}).*? on\\s+(\\S+) device\\s+(\\d{1,4}) \\[(.*?)\\] (.*)");

  private static final Pattern STARTING = Pattern.compile("# Collective test starting: (\\S+)");
  private static final Pattern LIBRARY = Pattern.compile("nccl-library=(\\d+)");
  private static final Pattern BOUNDS =
      Pattern.compile("#?\\s*Out of bounds values\\s*: (\\d{1,18}).*");
  private static final List<String> USUAL_COLUMNS =
      List.of(
          "size", "count", "type", "redop", "root", "time", "algbw", "busbw", "#wrong", "time",
          "algbw", "busbw", "#wrong");

  private final Rows rows;
  private final List<String> cells = new ArrayList<>();
  private List<String> columns = USUAL_COLUMNS;
  private int tablesOfRanksum;

  private Log(Rows rows) {
    this.rows = rows;
  }

  static void read(List<String> lines, Rows into) {
    Log log = new Log(into);
    for (int i = 0; i < lines.size(); i++) {
      try {
        log.line(TAG.matcher(lines.get(i)).replaceFirst("").strip());
      } catch (NumberFormatException _) {
        throw RanksumException.badInput(
            "line " + (i + 1) + " has something else where a number belongs");
      } catch (RanksumException e) {
        throw RanksumException.badInput("line " + (i + 1) + ": " + e.getMessage());
      }
    }
  }

  private void line(String whole) {
    // A row is printed in three parts, and debug lines land between them.
    String line = whole.contains(" NCCL ") ? DEBUG.matcher(whole).replaceFirst("").strip() : whole;
    if (ROW.matcher(line).matches()) {
      rows.ended = false;
      requireWholeRow();
      more(line);
    } else if (!cells.isEmpty() && REST_OF_ROW.matcher(line).matches()) {
      more(line);
    } else {
      comment(line);
    }
  }

  private void requireWholeRow() {
    if (!cells.isEmpty()) {
      throw RanksumException.badInput("the row above it is cut short");
    }
  }

  private static long setting(String line, String name) {
    Matcher value = Pattern.compile(name + ": (\\d{1,18})").matcher(line);
    return value.find() ? Long.parseLong(value.group(1)) : 0;
  }

  private void more(String part) {
    cells.addAll(List.of(part.split("\\s+")));
    int outOfPlace = columns.indexOf("time");
    int inPlace = columns.lastIndexOf("time");
    if (cells.size() >= inPlace + 4) {
      if (columns.contains("root") && !cells.get(columns.indexOf("root")).equals("-1")) {
        throw RanksumException.badInput(
            "its collective has a root, so it is not from all_reduce_perf");
      }
      half(outOfPlace, false);
      half(inPlace, true);
      cells.clear();
    }
  }

  private void half(int at, boolean inPlace) {
    // Old versions give the largest error, which need not be zero, in place of a count.
    boolean counted = columns.contains("#wrong") && !cells.get(at + 3).equals("N/A");
    rows.add(
        new Rows.Row(
            Long.parseLong(cells.get(0)),
            Long.parseLong(cells.get(1)),
            cells.get(2),
            cells.get(3),
            inPlace,
            number(at),
            number(at + 1),
            number(at + 2),
            counted ? (long) number(at + 3) : 0));
  }

  private double number(int at) {
    return Double.parseDouble(cells.get(at));
  }

  private void comment(String line) {
    Matcher rank = RANK.matcher(line);
    Matcher bounds = BOUNDS.matcher(line);
    Matcher starting = STARTING.matcher(line);
    Matcher library = LIBRARY.matcher(line);
    if (rank.matches()) {
      rows.rank(
          Integer.parseInt(rank.group(1)),
          rank.group(2),
          Integer.parseInt(rank.group(3)),
          rank.group(4),
          rank.group(5));
    } else if (bounds.matches()) {
      requireWholeRow();
      rows.outOfBounds += Long.parseLong(bounds.group(1));
      rows.ended = true;
    } else if (starting.matches()) {
      Rows.requireAllReduce(starting.group(1));
    } else if (library.find()) {
      rows.environment.version("nccl", library.group(1));
    } else if (line.contains("nThread ")) {
      cells.clear();
      rows.nextRun();
      rows.graph = setting(line, "graph") > 0;
      rows.aggregated = setting(line, "agg iters");
      rows.unaligned = setting(line, "unalign");
    } else if (line.startsWith("# Back end: ") && ++tablesOfRanksum > 1) {
      throw RanksumException.badInput(
          "this log of ranksum holds several tables. Compare its result.json");
    } else if (line.contains("Blocking Enabled")) {
      rows.blocking = true;
    } else if (line.matches("#\\s*size\\s+count\\s+type\\s.*")) {
      header(line.substring(1).strip().toLowerCase(Locale.ROOT));
    }
  }

  private void header(String line) {
    rows.cpuTime = line.contains("cputime");
    columns = List.of(line.replace("cputime", "time").split("\\s+"));
    if (!columns.contains("redop") || columns.indexOf("time") == columns.lastIndexOf("time")) {
      throw RanksumException.badInput("these are not the columns of all_reduce_perf");
    }
  }
}

package dev.ranksum.scenario.bench;

import dev.ranksum.call.Collective;
import dev.ranksum.call.Collectives;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.TextTable;
import dev.ranksum.report.Timing;
import dev.ranksum.scenario.timing.Comments;
import dev.ranksum.scenario.timing.TimedCall;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Prints the times from device events, as comments. It avoids the words of nccl-tests' header, by
 * which parsers find their table.
 */
record EventTables(
    PrintStream out, List<Series> series, List<Boolean> placements, List<SizeRow> rows) {
  private static final String NONE = "-";

  void print() {
    series.forEach(this::printSeries);
    for (boolean graph : List.of(false, true)) {
      List<Series> rivals = series.stream().filter(each -> each.graph() == graph).toList();
      if (rivals.size() > 1) {
        printSideBySide(rivals, graph);
      }
    }
    List<SizeRow> dependent =
        rows.stream().filter(row -> row.floor(Floor.DEPENDENT_KERNEL, true) != null).toList();
    if (!dependent.isEmpty()) {
      new EventTables(
              out, series.stream().filter(Series::graph).toList(), List.of(false), dependent)
          .printDependent();
    }
  }

  private String subject() {
    Collective collective = rows.getFirst().each().collective();
    return collective.equals(Collectives.ALL_REDUCE) ? "" : collective.label() + ", ";
  }

  private void printSeries(Series each) {
    out.println("#");
    Comments.print(
        out, subject() + each.label() + ": microseconds per call, slowest rank, by device events");
    List<String> titles =
        new ArrayList<>(List.of("median", "p95", "min", "empty-kernel", "device-copy"));
    if (!each.graph()) {
      titles.addAll(List.of("host-enqueue", "bare-launch"));
    }
    if (hasBareMpi()) {
      titles.add("bare-mpi");
    }
    titles.addAll(List.of("algorithm", "result"));
    printTable(titles, (row, inPlace) -> figures(row, each, inPlace));
  }

  private boolean hasBareMpi() {
    return rows.stream().anyMatch(row -> row.floor(Floor.BARE_MPI, false) != null);
  }

  private List<String> figures(SizeRow row, Series each, boolean inPlace) {
    TimedCase cell = row.cell(each, inPlace);
    TimedCase empty = row.floor(Floor.EMPTY_KERNEL, each.graph());
    Timing time = time(cell);
    List<String> figures = new ArrayList<>();
    figures.add(median(cell));
    figures.add(time == null ? NONE : Comments.decimal(time.p95()));
    figures.add(time == null ? NONE : Comments.decimal(time.min()));
    figures.add(median(empty));
    figures.add(median(row.floor(Floor.COPY, each.graph())));
    if (!each.graph()) {
      figures.add(host(cell));
      figures.add(host(empty));
    }
    if (hasBareMpi()) {
      figures.add(median(row.floor(Floor.BARE_MPI, false)));
    }
    CaseResult result = cell == null ? null : cell.result();
    figures.add(result == null || result.algorithm() == null ? NONE : result.algorithm());
    figures.add(result == null ? NONE : Comments.verdict(result));
    return figures;
  }

  private void printSideBySide(List<Series> rivals, boolean graph) {
    printRivals(
        "Side by side: median microseconds per call. A ratio above 1 means [1] is faster",
        rivals,
        SizeRow.Timed::new,
        List.of(
            new SizeRow.OfFloor(Floor.EMPTY_KERNEL, graph),
            new SizeRow.OfFloor(Floor.COPY, graph)));
  }

  private void printDependent() {
    printRivals(
        subject()
            + "with a dependent kernel between calls: median microseconds per call, less that kernel's",
        series,
        (each, _) -> new SizeRow.Dependent(each),
        List.of(new SizeRow.OfFloor(Floor.DEPENDENT_KERNEL, true)));
    rows.stream()
        .flatMap(row -> series.stream().map(row::dependent))
        .filter(Objects::nonNull)
        .forEach(cell -> Comments.printFailures(out, cell.result()));
  }

  private void printRivals(
      String heading,
      List<Series> rivals,
      BiFunction<Series, Boolean, SizeRow.Key> keyOf,
      List<SizeRow.OfFloor> floors) {
    out.println("#");
    out.println("# " + heading);
    List<String> titles = new ArrayList<>();
    for (int i = 1; i <= rivals.size(); i++) {
      Comments.print(out, "  [" + i + "] " + rivals.get(i - 1).label());
      titles.addAll(i == 1 ? List.of("[1]") : List.of("[" + i + "]", "[" + i + "]/[1]"));
    }
    floors.forEach(floor -> titles.add(floor.floor().label().replace(' ', '-')));
    printTable(
        titles,
        (row, inPlace) -> {
          TimedCase first = row.cells().get(keyOf.apply(rivals.getFirst(), inPlace));
          List<String> figures = new ArrayList<>(List.of(marked(first)));
          for (Series rival : rivals.subList(1, rivals.size())) {
            TimedCase cell = row.cells().get(keyOf.apply(rival, inPlace));
            figures.add(marked(cell));
            figures.add(
                cell == null || first == null
                    ? NONE
                    : Comments.ratio(cell.result(), first.result()));
          }
          floors.forEach(floor -> figures.add(median(row.cells().get(floor))));
          return figures;
        });
  }

  private void printTable(List<String> titles, BiFunction<SizeRow, Boolean, List<String>> figures) {
    List<List<String>> lines = new ArrayList<>();
    lines.add(joined(List.of("bytes", "element", "op", "place"), titles));
    for (SizeRow row : rows) {
      TimedCall each = row.each();
      for (boolean inPlace : placements) {
        List<String> label =
            List.of(
                Long.toString(each.bytes()),
                each.call().type().label(),
                each.op() + (each.root() < 0 ? "" : "@" + each.root()),
                inPlace ? "in" : "out");
        lines.add(joined(label, figures.apply(row, inPlace)));
      }
    }
    TextTable.fitted(lines).forEach(line -> Comments.print(out, line));
  }

  private static List<String> joined(List<String> first, List<String> second) {
    List<String> both = new ArrayList<>(first);
    both.addAll(second);
    return both;
  }

  private static @Nullable Timing time(@Nullable TimedCase cell) {
    return cell == null ? null : cell.result().timeUs();
  }

  private static String median(@Nullable TimedCase cell) {
    Timing time = time(cell);
    return time == null ? NONE : Comments.decimal(time.median());
  }

  private static String marked(@Nullable TimedCase cell) {
    return cell != null && cell.result().failed() ? Comments.verdict(cell.result()) : median(cell);
  }

  private static String host(@Nullable TimedCase cell) {
    return cell == null || cell.hostMicros() == null ? NONE : Comments.decimal(cell.hostMicros());
  }
}

package dev.ranksum.report.html;

import dev.ranksum.data.Sizes;
import dev.ranksum.data.Status;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Tally;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;

/** The worst outcome by back end, type and size, with sizes rounded up to a power of two. */
final class Grid {
  private final Map<String, Map<String, Map<Long, Tally>>> cells = new LinkedHashMap<>();
  private final SortedSet<Long> sizes = new TreeSet<>();

  static void write(Html html, List<Shown> runs, Names names) {
    Map<String, Grid> byShape = new LinkedHashMap<>();
    for (Shown run : runs) {
      Grid grid = byShape.computeIfAbsent(run.result().environment().shape(), _ -> new Grid());
      run.result().cases().forEach(grid::add);
    }
    byShape.values().removeIf(grid -> grid.sizes.isEmpty());
    if (byShape.isEmpty()) {
      return;
    }
    html.section(
        "grid",
        "Cases by size and type",
        () -> {
          byShape.forEach(
              (shape, grid) -> {
                if (byShape.size() > 1) {
                  html.element("h3", shape);
                }
                grid.table(html, names);
              });
          html.within(
              "p.legend",
              () -> {
                for (Status status : Status.values()) {
                  html.element("span.cell." + status.label(), Labels.sign(status));
                  html.text(status.label());
                }
                html.element(
                    "span.quiet", "A cell shows the worst of its cases, up to that many bytes.");
              });
        });
  }

  private void add(CaseResult result) {
    Long bytes = result.bytes();
    if (result.backend() != null && result.type() != null && bytes != null) {
      long size = bytes <= 1 ? bytes : Long.highestOneBit(bytes - 1) << 1;
      sizes.add(size);
      cells
          .computeIfAbsent(result.backend(), _ -> new TreeMap<>())
          .computeIfAbsent(result.type(), _ -> new TreeMap<>())
          .computeIfAbsent(size, _ -> new Tally())
          .add(result);
    }
  }

  private void table(Html html, Names names) {
    List<String> headings = new ArrayList<>(List.of("", ""));
    sizes.forEach(size -> headings.add(Sizes.format(size).replaceAll(" |i?B", "")));
    html.table(
        "table.grid",
        headings,
        () ->
            cells.forEach(
                (backend, types) -> {
                  html.open("tbody");
                  boolean first = true;
                  for (Map.Entry<String, Map<Long, Tally>> type : types.entrySet()) {
                    html.open("tr");
                    if (first) {
                      html.element(
                          "th.backend",
                          names.of(backend),
                          "rowspan",
                          Integer.toString(types.size()));
                      first = false;
                    }
                    html.element("th.type", type.getKey());
                    sizes.forEach(size -> cell(html, size, type.getValue()));
                    html.close();
                  }
                  html.close();
                }));
  }

  private static void cell(Html html, long size, Map<Long, Tally> row) {
    Tally tally = row.get(size);
    if (tally == null) {
      html.element("td.cell", "");
    } else {
      html.element(
          "td.cell." + tally.worst().label(),
          Labels.sign(tally.worst()),
          "title",
          "Up to " + Sizes.format(size) + ": " + tally);
    }
  }
}

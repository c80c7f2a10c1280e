package dev.ranksum.report.html;

import static dev.ranksum.report.html.PageParts.NOTHING;
import static dev.ranksum.report.html.PageParts.cell;
import static dev.ranksum.report.html.PageParts.folded;
import static dev.ranksum.report.html.PageParts.scrolling;
import static dev.ranksum.report.html.PageParts.titled;
import static j2html.TagCreator.each;
import static j2html.TagCreator.h3;
import static j2html.TagCreator.p;
import static j2html.TagCreator.span;
import static j2html.TagCreator.tbody;
import static j2html.TagCreator.td;
import static j2html.TagCreator.text;
import static j2html.TagCreator.th;
import static j2html.TagCreator.tr;

import dev.ranksum.data.Sizes;
import dev.ranksum.data.Status;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.StatusCounts;
import j2html.tags.DomContent;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The worst outcome by back end, size and either type or collective, with sizes rounded up to a
 * power of two.
 */
final class CaseGrid {
  private final Map<String, Map<String, Map<Long, StatusCounts>>> cells = new LinkedHashMap<>();
  private final SortedSet<Long> sizes = new TreeSet<>();

  static DomContent render(List<LoadedRun> runs, BackendNames names) {
    Optional<DomContent> byType = grids(runs, names, CaseResult::type);
    long collectives =
        runs.stream()
            .flatMap(run -> run.result().cases().stream())
            .filter(CaseGrid::isShown)
            .map(SpeedCurves::collectiveOf)
            .distinct()
            .count();
    if (byType.isEmpty()) {
      return NOTHING;
    }
    return collectives < 2
        ? titled("grid", "Cases by size and type", byType.get(), legend())
        : titled(
            "grid",
            "Cases by size and collective",
            grids(runs, names, SpeedCurves::collectiveOf).orElseThrow(),
            legend(),
            folded("By type", false, byType.get()));
  }

  private static boolean isShown(CaseResult result) {
    return result.backend() != null && result.type() != null && result.bytes() != null;
  }

  private static Optional<DomContent> grids(
      List<LoadedRun> runs, BackendNames names, Function<CaseResult, @Nullable String> row) {
    Map<String, CaseGrid> byShape = new LinkedHashMap<>();
    for (LoadedRun run : runs) {
      run.result().cases().stream()
          .filter(CaseGrid::isShown)
          .forEach(
              each ->
                  byShape
                      .computeIfAbsent(run.result().environment().shape(), _ -> new CaseGrid())
                      .add(String.valueOf(row.apply(each)), each));
    }
    return byShape.isEmpty()
        ? Optional.empty()
        : Optional.of(
            each(
                byShape,
                (shape, grid) -> each(byShape.size() > 1 ? h3(shape) : NOTHING, grid.draw(names))));
  }

  private static DomContent legend() {
    return p(
            each(
                List.of(Status.values()),
                status -> each(cell(span(), status), text(status.label()))),
            span("A cell shows the worst of its cases, up to that many bytes.").withClass("quiet"))
        .withClass("legend");
  }

  private void add(String row, CaseResult result) {
    long bytes = Objects.requireNonNull(result.bytes());
    long size = bytes <= 1 ? bytes : Long.highestOneBit(bytes - 1) << 1;
    sizes.add(size);
    cells
        .computeIfAbsent(Objects.requireNonNull(result.backend()), _ -> new TreeMap<>())
        .computeIfAbsent(row, _ -> new TreeMap<>())
        .computeIfAbsent(size, _ -> new StatusCounts())
        .add(result);
  }

  private DomContent draw(BackendNames names) {
    List<String> headings = new ArrayList<>(List.of("", ""));
    sizes.forEach(size -> headings.add(Sizes.format(size).replaceAll(" |i?B", "")));
    return scrolling(
        "grid", headings, each(cells, (backend, types) -> rows(names.of(backend), types)));
  }

  private DomContent rows(String backend, Map<String, Map<Long, StatusCounts>> types) {
    DomContent name = th(backend).withClass("backend").attr("rowspan", types.size());
    return tbody(
        each(
            List.copyOf(types.entrySet()),
            (i, type) ->
                tr(
                    i == 0 ? name : NOTHING,
                    th(type.getKey()).withClass("type"),
                    each(sizes, size -> worst(size, type.getValue())))));
  }

  private static DomContent worst(long size, Map<Long, StatusCounts> row) {
    StatusCounts tally = row.get(size);
    return tally == null
        ? td().withClass("cell")
        : cell(td(), tally.worst()).withTitle("Up to " + Sizes.format(size) + ": " + tally);
  }
}

package dev.ranksum.report.html;

import static dev.ranksum.report.html.PageParts.NOTHING;
import static dev.ranksum.report.html.PageParts.quiet;
import static dev.ranksum.report.html.PageParts.scrolling;
import static j2html.TagCreator.each;
import static j2html.TagCreator.h3;
import static j2html.TagCreator.span;
import static j2html.TagCreator.td;
import static j2html.TagCreator.th;
import static j2html.TagCreator.tr;

import dev.ranksum.data.Sizes;
import dev.ranksum.data.Status;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Words;
import j2html.tags.DomContent;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.ToDoubleFunction;

/** Every collective's speed at a glance: a row each, with two figures for each back end. */
final class CollectiveOverview {
  private final Map<String, Map<String, List<CaseResult>>> rows = new LinkedHashMap<>();
  private final Set<String> backends = new LinkedHashSet<>();

  /** A table for each shape and timing method, since their times are not comparable. */
  static DomContent render(List<LoadedRun> runs, BackendNames names) {
    Map<String, CollectiveOverview> tables = new LinkedHashMap<>();
    for (LoadedRun run : runs) {
      for (CaseResult each : run.result().cases()) {
        String backend = each.backend();
        if (backend != null
            && each.timeUs() != null
            && each.status() != Status.WRONG
            && bytes(each) > 0) {
          String heading = each.method() + " · " + SpeedCurves.where(run.result().environment());
          tables
              .computeIfAbsent(heading, _ -> new CollectiveOverview())
              .add(names.of(backend), each);
        }
      }
    }
    return each(
        each(
            tables,
            (heading, table) -> each(tables.size() > 1 ? h3(heading) : NOTHING, table.draw())),
        quiet("The least median time and the most bus bandwidth of any case, each with its size."));
  }

  private void add(String backend, CaseResult result) {
    backends.add(backend);
    rows.computeIfAbsent(SpeedCurves.collectiveOf(result), _ -> new HashMap<>())
        .computeIfAbsent(backend, _ -> new ArrayList<>())
        .add(result);
  }

  private DomContent draw() {
    List<String> headings = new ArrayList<>(List.of("collective"));
    backends.forEach(backend -> headings.addAll(List.of(backend + ", µs", "bus GB/s")));
    return scrolling(
        "figures overview",
        headings,
        each(
            rows,
            (collective, cases) ->
                tr(
                    th(collective),
                    each(backends, backend -> figures(cases.getOrDefault(backend, List.of()))))));
  }

  private static DomContent figures(List<CaseResult> cases) {
    ToDoubleFunction<CaseResult> time = each -> Objects.requireNonNull(each.timeUs()).median();
    ToDoubleFunction<CaseResult> bus = each -> Objects.requireNonNullElse(each.busbwGbs(), 0.0);
    return each(
        figure(cases.stream().min(Comparator.comparingDouble(time)), time),
        figure(cases.stream().max(Comparator.comparingDouble(bus)), bus));
  }

  private static DomContent figure(Optional<CaseResult> best, ToDoubleFunction<CaseResult> value) {
    return best.map(
            each ->
                td(Words.number(value.applyAsDouble(each)) + " ")
                    .with(span("at " + Sizes.format(bytes(each))).withClass("quiet")))
        .orElseGet(() -> td("–"));
  }

  private static long bytes(CaseResult result) {
    return Objects.requireNonNullElse(result.bytes(), 0L);
  }
}

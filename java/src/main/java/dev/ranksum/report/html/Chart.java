package dev.ranksum.report.html;

import static dev.ranksum.report.html.PageParts.NOTHING;
import static j2html.TagCreator.figcaption;
import static j2html.TagCreator.figure;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.ranksum.report.ResultJson;
import j2html.tags.DomContent;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** A chart's data, which report.js hands to uPlot. */
final class Chart {
  static final String ATTRIBUTE = "data-chart";

  /** What runs along the chart: bytes, on a logarithmic scale, or seconds since 1970. */
  enum Axis {
    SIZE,
    TIME
  }

  private record Series(String label, @Nullable String backend, Map<Long, Double> points) {}

  private final String title;
  private final Axis axis;
  private final boolean logarithmic;
  private final Map<String, Series> series = new LinkedHashMap<>();
  private final SortedSet<Long> positions = new TreeSet<>();

  Chart(String title, Axis axis, boolean logarithmic) {
    this.title = title;
    this.axis = axis;
    this.logarithmic = logarithmic;
  }

  /** Adds a point, if it can be drawn. A back end keeps its colour; a floor has none. */
  void add(String label, @Nullable String backend, long x, @Nullable Double y) {
    if (y != null && Double.isFinite(y) && y > 0 && x > 0) {
      series
          .computeIfAbsent(label, _ -> new Series(label, backend, new LinkedHashMap<>()))
          .points()
          .put(x, y);
      positions.add(x);
    }
  }

  /** Nothing, unless there is a line to draw. */
  DomContent render() {
    if (series.values().stream().allMatch(each -> each.points().size() < 2)) {
      return NOTHING;
    }
    ObjectNode data =
        ResultJson.MAPPER.valueToTree(Map.of("axis", axis, "log", logarithmic, "x", positions));
    for (Series each : series.values()) {
      ObjectNode line = data.withArray("series").addObject();
      line.put("label", each.label()).put("backend", Objects.toString(each.backend(), ""));
      positions.forEach(x -> line.withArray("y").add(each.points().get(x)));
    }
    return figure(figcaption(title)).attr(ATTRIBUTE, data);
  }
}

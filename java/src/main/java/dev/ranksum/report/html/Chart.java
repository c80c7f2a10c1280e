package dev.ranksum.report.html;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.ranksum.report.Json;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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

  /** Writes nothing unless there is a line to draw. */
  void write(Html html) {
    if (series.values().stream().allMatch(each -> each.points().size() < 2)) {
      return;
    }
    List<Map<String, Object>> lines = new ArrayList<>();
    for (Series each : series.values()) {
      List<@Nullable Double> values = new ArrayList<>();
      positions.forEach(x -> values.add(each.points().get(x)));
      lines.add(
          Map.of(
              "label",
              each.label(),
              "backend",
              each.backend() == null ? "" : each.backend(),
              "y",
              values));
    }
    try {
      String data =
          Json.MAPPER.writeValueAsString(
              Map.of("axis", axis, "log", logarithmic, "x", positions, "series", lines));
      html.open("figure", ATTRIBUTE, data);
      html.element("figcaption", title);
      html.close();
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }
}

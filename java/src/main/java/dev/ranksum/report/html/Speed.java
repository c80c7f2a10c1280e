package dev.ranksum.report.html;

import dev.ranksum.data.Sizes;
import dev.ranksum.data.Status;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Environment;
import dev.ranksum.report.Timing;
import dev.ranksum.report.Words;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Latency and bandwidth by size: back ends side by side, and never two timing methods. */
final class Speed {
  private static final int MOST_CURVES = 200;
  private static final int OPEN_CURVES = 1;

  private final Map<String, Map<Long, CaseResult>> lines = new LinkedHashMap<>();
  private final SortedSet<Long> sizes = new TreeSet<>();

  static void write(Html html, List<Shown> runs, Names names) {
    Map<String, Speed> curves = new LinkedHashMap<>();
    runs.forEach(run -> collect(run, curves, names));
    if (curves.isEmpty()) {
      return;
    }
    html.section(
        "speed",
        "Latency and bandwidth",
        () -> {
          List<Map.Entry<String, Speed>> all = List.copyOf(curves.entrySet());
          for (int i = 0; i < Math.min(all.size(), MOST_CURVES); i++) {
            Speed curve = all.get(i).getValue();
            html.details(
                all.get(i).getKey(), i < OPEN_CURVES || all.size() <= 2, () -> curve.draw(html));
          }
          if (all.size() > MOST_CURVES) {
            html.element(
                "p.quiet",
                Words.count(all.size() - (long) MOST_CURVES, "more curve")
                    + " in the result files");
          }
        });
  }

  private static void collect(Shown run, Map<String, Speed> curves, Names names) {
    List<CaseResult> timed =
        run.result().cases().stream()
            .filter(each -> each.timeUs() != null && each.bytes() != null)
            .toList();
    Map<Speed, String> methods = new LinkedHashMap<>();
    for (CaseResult each : timed) {
      if (each.backend() != null) {
        String heading =
            run.result().command()
                + ": "
                + each.curve()
                + " · "
                + where(run.result().environment());
        Speed curve = curves.computeIfAbsent(heading, _ -> new Speed());
        curve.add(names.of(each.backend()), each, run);
        methods.put(curve, String.valueOf(each.method()));
      }
    }
    List<CaseResult> floors = timed.stream().filter(each -> each.backend() == null).toList();
    methods.forEach(
        (curve, method) ->
            floors.stream()
                .filter(
                    floor ->
                        method.equals(String.valueOf(floor.method()))
                            && curve.sizes.contains(floor.bytes()))
                .forEach(floor -> curve.add(String.valueOf(floor.name()), floor, run)));
  }

  private static String where(Environment environment) {
    String sharing = environment.mps() ? ", sharing a GPU" : ", time-slicing a GPU";
    return environment.shape() + (environment.sharedGpus() ? sharing : "");
  }

  /** A second run of the same back end gets a line of its own; a second floor is left out. */
  private void add(String name, CaseResult result, Shown run) {
    long bytes = Objects.requireNonNull(result.bytes());
    boolean taken = lines.getOrDefault(name, Map.of()).containsKey(bytes);
    if (!taken || result.backend() != null) {
      String label = taken ? name + " (" + run.stored().directory().getFileName() + ")" : name;
      lines.computeIfAbsent(label, _ -> new LinkedHashMap<>()).put(bytes, result);
      sizes.add(bytes);
    }
  }

  private void draw(Html html) {
    Chart latency = new Chart("Median time, µs", Chart.Axis.SIZE, true);
    Chart bandwidth = new Chart("Bus bandwidth, GB/s", Chart.Axis.SIZE, false);
    lines.forEach(
        (label, points) ->
            points.forEach(
                (bytes, each) -> {
                  if (each.status() != Status.WRONG) {
                    latency.add(
                        label,
                        each.backend(),
                        bytes,
                        Objects.requireNonNull(each.timeUs()).median());
                    bandwidth.add(
                        label,
                        each.backend(),
                        bytes,
                        each.backend() == null ? null : each.busbwGbs());
                  }
                }));
    html.within(
        "div.charts",
        () -> {
          latency.write(html);
          bandwidth.write(html);
        });
    List<String> headings = new ArrayList<>(List.of("size"));
    lines.keySet().forEach(label -> headings.addAll(List.of(label + ", µs", "p95", "bus GB/s")));
    html.details(
        "Figures",
        sizes.size() < 2,
        () -> html.table("table.figures", headings, () -> sizes.forEach(size -> row(html, size))));
  }

  private void row(Html html, long size) {
    html.open("tr");
    html.element("th", Sizes.format(size));
    for (Map<Long, CaseResult> line : lines.values()) {
      CaseResult result = line.get(size);
      Timing time = result == null ? null : result.timeUs();
      html.within(
          "td",
          () -> {
            if (result != null && result.failed()) {
              html.badge(result.status());
            }
            html.text(figure(time == null ? null : time.median()));
          });
      html.element("td", figure(time == null ? null : time.p95()));
      html.element("td", figure(result == null ? null : result.busbwGbs()));
    }
    html.close();
  }

  private static String figure(@Nullable Double value) {
    return value == null ? "" : Words.number(value);
  }
}

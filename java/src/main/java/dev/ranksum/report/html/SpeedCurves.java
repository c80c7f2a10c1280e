package dev.ranksum.report.html;

import static dev.ranksum.report.html.PageParts.NOTHING;
import static dev.ranksum.report.html.PageParts.badge;
import static dev.ranksum.report.html.PageParts.folded;
import static dev.ranksum.report.html.PageParts.quiet;
import static dev.ranksum.report.html.PageParts.scrolling;
import static dev.ranksum.report.html.PageParts.titled;
import static j2html.TagCreator.div;
import static j2html.TagCreator.each;
import static j2html.TagCreator.td;
import static j2html.TagCreator.th;
import static j2html.TagCreator.tr;

import dev.ranksum.call.Collectives;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Sizes;
import dev.ranksum.data.Status;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Environment;
import dev.ranksum.report.ResultFile;
import dev.ranksum.report.Timing;
import dev.ranksum.report.Words;
import dev.ranksum.report.history.StoredRun;
import j2html.tags.DomContent;
import j2html.tags.specialized.TrTag;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Latency and bandwidth by size: back ends side by side, and never two timing methods. */
final class SpeedCurves {
  private static final int MOST_CURVES = 200;
  private static final int OPEN_CURVES = 1;

  private final Map<String, Map<Long, CaseResult>> lines = new LinkedHashMap<>();
  private final SortedSet<Long> sizes = new TreeSet<>();
  private final String collective;

  private SpeedCurves(String collective) {
    this.collective = collective;
  }

  static DomContent render(List<LoadedRun> runs, BackendNames names) {
    Map<String, SpeedCurves> curves = new LinkedHashMap<>();
    runs.forEach(run -> collect(run, curves, names));
    Map<String, Map<String, SpeedCurves>> byCollective = new LinkedHashMap<>();
    curves.forEach(
        (heading, curve) ->
            byCollective
                .computeIfAbsent(curve.collective, _ -> new LinkedHashMap<>())
                .put(heading, curve));
    if (byCollective.size() < 2) {
      return curves.isEmpty()
          ? NOTHING
          : titled("speed", "Latency and bandwidth", list(curves, MOST_CURVES));
    }
    int most = Math.max(1, MOST_CURVES / byCollective.size());
    return titled(
        "speed",
        "Latency and bandwidth",
        CollectiveOverview.render(runs, names),
        each(
            byCollective,
            (name, own) -> folded(name, false, div(list(own, most)).withClass("within"))));
  }

  private static DomContent list(Map<String, SpeedCurves> curves, int most) {
    DomContent drawn =
        each(
            curves.entrySet().stream().limit(most).toList(),
            (i, curve) ->
                folded(
                    curve.getKey(),
                    i < OPEN_CURVES || curves.size() <= 2,
                    curve.getValue().draw()));
    long more = curves.size() - (long) most;
    return each(
        drawn,
        more > 0 ? quiet(Words.count(more, "more curve") + " in the result files") : NOTHING);
  }

  static String collectiveOf(CaseResult result) {
    return Objects.toString(result.collective(), Collectives.ALL_REDUCE.label());
  }

  private static void collect(LoadedRun run, Map<String, SpeedCurves> curves, BackendNames names) {
    List<CaseResult> timed =
        run.result().cases().stream()
            .filter(each -> each.timeUs() != null && each.bytes() != null)
            .toList();
    Map<String, CaseResult> baseline = baseline(run);
    Map<SpeedCurves, String> methods = new LinkedHashMap<>();
    for (CaseResult each : timed) {
      if (each.backend() != null) {
        String heading =
            run.result().command()
                + ": "
                + each.curve()
                + " · "
                + where(run.result().environment());
        SpeedCurves curve =
            curves.computeIfAbsent(heading, _ -> new SpeedCurves(collectiveOf(each)));
        curve.add(names.of(each.backend()), each, run);
        CaseResult before = baseline.get(each.keyWithinBackend());
        if (before != null) {
          curve.add(names.of(each.backend()) + " baseline", before, run);
        }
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
                            && curve.collective.equals(collectiveOf(floor))
                            && curve.sizes.contains(floor.bytes()))
                .forEach(floor -> curve.add(String.valueOf(floor.name()), floor, run)));
  }

  /** What a night found this job to be slower than. The page is whole without it. */
  private static Map<String, CaseResult> baseline(LoadedRun run) {
    Path file = run.stored().directory().resolve(StoredRun.BASELINE);
    Map<String, CaseResult> cases = new LinkedHashMap<>();
    try {
      ResultFile.read(file).cases().stream()
          .filter(each -> each.timeUs() != null)
          .forEach(each -> cases.put(each.keyWithinBackend(), each));
    } catch (RanksumException _) {
      // Only a slow job has one.
    }
    return cases;
  }

  static String where(Environment environment) {
    String sharing = environment.mps() ? ", sharing a GPU" : ", time-slicing a GPU";
    return environment.shape() + (environment.sharedGpus() ? sharing : "");
  }

  /** A second run of the same back end gets a line of its own; a second floor is left out. */
  private void add(String name, CaseResult result, LoadedRun run) {
    long bytes = Objects.requireNonNull(result.bytes());
    boolean taken = lines.getOrDefault(name, Map.of()).containsKey(bytes);
    if (!taken || result.backend() != null) {
      String label = taken ? name + " (" + run.stored().directory().getFileName() + ")" : name;
      lines.computeIfAbsent(label, _ -> new LinkedHashMap<>()).put(bytes, result);
      sizes.add(bytes);
    }
  }

  private DomContent draw() {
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
    List<String> headings = new ArrayList<>(List.of("size"));
    lines.keySet().forEach(label -> headings.addAll(List.of(label + ", µs", "p95", "bus GB/s")));
    return each(
        div(latency.render(), bandwidth.render()).withClass("charts"),
        folded(
            "Figures", sizes.size() < 2, scrolling("figures", headings, each(sizes, this::row))));
  }

  private DomContent row(long size) {
    TrTag row = tr(th(Sizes.format(size)));
    for (Map<Long, CaseResult> line : lines.values()) {
      CaseResult result = line.get(size);
      Timing time = result == null ? null : result.timeUs();
      row.with(
          td(result != null && result.failed() ? badge(result.status()) : NOTHING)
              .withText(number(time == null ? null : time.median())),
          td(number(time == null ? null : time.p95())),
          td(number(result == null ? null : result.busbwGbs())));
    }
    return row;
  }

  private static String number(@Nullable Double value) {
    return value == null ? "" : Words.number(value);
  }
}

package dev.ranksum.report;

import dev.ranksum.data.Labelled;
import dev.ranksum.data.Status;
import dev.ranksum.report.NodeVerdict.Health;
import java.nio.file.Path;
import java.time.Instant;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes runs as metrics for the text-file collector of Prometheus's node exporter. */
public final class PrometheusText {
  /** Of timed cases in one run: each series costs the server memory for as long as it is kept. */
  private static final int MOST_TIMED = 2000;

  /** Every one is a gauge. */
  private enum Metric implements Labelled {
    RUN_STATUS("1 for the run's outcome so far, and 0 for each other."),
    RUN_START_TIMESTAMP_SECONDS("When the run began."),
    RUN_END_TIMESTAMP_SECONDS("When the run ended by itself."),
    RUN_RANKS("Ranks in the run."),
    RUN_CAVEATS("Things that the verdict does not vouch for."),
    CASES("Cases by back end and status."),
    CHECKED_CALLS("Calls whose results were judged."),
    WRONG_ELEMENTS("Elements that were wrong."),
    LINKS("Links that doctor measured, by status."),
    NODES("Nodes that locate judged, by status."),
    NODE_STATUS("1, with what locate made of a node."),
    CALL_DURATION_SECONDS("The median time of a call."),
    BUS_BANDWIDTH_BYTES_PER_SECOND("Bus bandwidth at the median time.");

    private final String help;

    Metric(String help) {
      this.help = help;
    }
  }

  private final Map<Metric, Map<String, Number>> series = new EnumMap<>(Metric.class);
  private String ofRun = "";

  private PrometheusText() {}

  /** Replaces the file, if any, atomically. Its name is the label {@code run} of every metric. */
  public static void write(@Nullable Path file, Stream<RunResult> runs) {
    if (file == null) {
      return;
    }
    String name = String.valueOf(file.getFileName()).replaceFirst("\\.prom$", "");
    PrometheusText text = new PrometheusText();
    runs.forEach(run -> text.add(name, run));
    OutputFiles.replace(file, out -> out.write(text.toString()));
  }

  private void add(String name, RunResult run) {
    ofRun =
        labels(
            "run",
            name,
            "command",
            run.command(),
            "backends",
            String.join(",", run.environment().backends()));
    for (Status status : Status.values()) {
      if (status != Status.UNSUPPORTED) {
        put(Metric.RUN_STATUS, status == run.outcome() ? 1 : 0, "status", status.label());
      }
    }
    putTime(Metric.RUN_START_TIMESTAMP_SECONDS, run.started());
    putTime(Metric.RUN_END_TIMESTAMP_SECONDS, run.finished());
    put(Metric.RUN_RANKS, run.environment().ranks());
    put(Metric.RUN_CAVEATS, run.caveats().size());
    for (CaseResult each : run.cases()) {
      count(Metric.CASES, 1, "backend", each.backend(), "status", each.status().label());
      count(Metric.CHECKED_CALLS, each.checkedCalls(), "backend", each.backend());
      count(Metric.WRONG_ELEMENTS, each.wrongElements(), "backend", each.backend());
    }
    run.links().forEach(link -> count(Metric.LINKS, 1, "status", link.status().label()));
    for (Health health :
        run.nodeVerdicts().isEmpty() ? List.<Health>of() : List.of(Health.values())) {
      put(Metric.NODES, NodeVerdict.count(run.nodeVerdicts(), health), "status", health.label());
    }
    for (NodeVerdict node : run.nodeVerdicts()) {
      put(Metric.NODE_STATUS, 1, "node", node.name(), "status", node.status().label());
    }
    run.cases().stream()
        .filter(each -> each.backend() != null && each.timeUs() != null)
        .limit(MOST_TIMED)
        .forEach(this::addTimes);
  }

  private void addTimes(CaseResult each) {
    @Nullable Object[] labels = {
      "backend", each.backend(),
      "collective", Objects.requireNonNullElse(each.collective(), "all_reduce"),
      "root", each.root(),
      "case", each.name(),
      "type", each.type(),
      "op", each.op(),
      "size", each.bytes(),
      "in_place", each.inPlace(),
      "method", each.method()
    };
    put(Metric.CALL_DURATION_SECONDS, Objects.requireNonNull(each.timeUs()).median() / 1e6, labels);
    Double bus = each.busbwGbs();
    if (bus != null) {
      put(Metric.BUS_BANDWIDTH_BYTES_PER_SECOND, bus * 1e9, labels);
    }
  }

  private void putTime(Metric metric, @Nullable String time) {
    if (time != null) {
      put(metric, Instant.parse(time).getEpochSecond());
    }
  }

  private void put(Metric metric, Number value, @Nullable Object... labels) {
    seriesOf(metric).put(ofRun + labels(labels), value);
  }

  private void count(Metric metric, long more, @Nullable Object... labels) {
    seriesOf(metric).merge(ofRun + labels(labels), more, (sum, _) -> sum.longValue() + more);
  }

  private Map<String, Number> seriesOf(Metric metric) {
    return series.computeIfAbsent(metric, _ -> new LinkedHashMap<>());
  }

  /** Takes names and values in turn, and leaves a null out. Each label starts with a comma. */
  private static String labels(@Nullable Object... pairs) {
    return IntStream.range(0, pairs.length / 2)
        .filter(i -> pairs[2 * i + 1] != null)
        .mapToObj(
            i -> "," + pairs[2 * i] + "=\"" + escaped(String.valueOf(pairs[2 * i + 1])) + "\"")
        .collect(Collectors.joining());
  }

  private static String escaped(String value) {
    return Words.printable(value).replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n");
  }

  @Override
  public String toString() {
    StringBuilder text = new StringBuilder();
    series.forEach(
        (metric, values) -> {
          String name = "ranksum_" + metric.label();
          text.append("# HELP %1$s %2$s\n# TYPE %1$s gauge\n".formatted(name, metric.help));
          values.forEach(
              (labels, value) ->
                  text.append(name + "{" + labels.substring(1) + "} " + value + "\n"));
        });
    return text.toString();
  }
}

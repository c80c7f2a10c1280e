package dev.ranksum.scenario.bench;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.ranksum.data.RanksumException;
import dev.ranksum.oracle.Workload;
import dev.ranksum.report.Environment;
import dev.ranksum.report.OutputFiles;
import dev.ranksum.report.ResultJson;
import dev.ranksum.scenario.Session;
import dev.ranksum.scenario.timing.Bandwidth;
import dev.ranksum.scenario.timing.Comments;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Writes one series in the layout of nccl-tests' {@code -J}, whose booleans are strings. */
final class NcclTestsJson {
  private static final int LAYOUT_VERSION = 3;
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss", Locale.ROOT);
  private static final Pattern RELEASE = Pattern.compile("(\\d{1,2})\\.(\\d{1,2})\\.(\\d{1,2})");

  private final Path file;
  private final SizeBench bench;
  private final Series series;
  private final int ranks;
  private final ObjectNode root = ResultJson.MAPPER.createObjectNode();

  private NcclTestsJson(Path file, SizeBench bench, Series series, int ranks) {
    this.file = file;
    this.bench = bench;
    this.series = series;
    this.ranks = ranks;
  }

  /** Writes all but the results, so that a place that cannot be written is found out at once. */
  static NcclTestsJson start(
      Path wanted, Session session, SizeBench bench, Series series, List<RankLine> ranks) {
    NcclTestsJson json = new NcclTestsJson(reserve(wanted), bench, series, ranks.size());
    Environment environment = session.results().snapshot().environment();
    json.root.put("version", LAYOUT_VERSION).put("start_time", now());
    environment.commandLine().forEach(json.root.putArray("args")::add);
    ArrayNode variables = json.root.putArray("env");
    environment.variables().forEach((name, value) -> variables.add(name + "=" + value));
    Map<String, String> library = environment.libraries().getOrDefault(series.backend(), Map.of());
    json.root.put("nccl_version", versionCode(library.getOrDefault("version", "")));
    json.putConfig().set("devices", ResultJson.MAPPER.valueToTree(ranks));
    json.write();
    Comments.print(session.out(), "Writing JSON output to " + json.file + ": " + series.label());
    return json;
  }

  /** Like nccl-tests, never overwrites: a name that is taken gets a number after it. */
  private static Path reserve(Path wanted) {
    for (int taken = 0; ; taken++) {
      Path file = taken == 0 ? wanted : Path.of(wanted + "." + (taken - 1));
      try {
        return Files.createFile(file);
      } catch (FileAlreadyExistsException _) {
        // Try the next name.
      } catch (IOException e) {
        throw RanksumException.badInput("-J: cannot write " + file + ": " + OutputFiles.reason(e));
      }
    }
  }

  /** NCCL's number for a release, such as 23007 for 2.30.7; 0 if there is none. */
  static int versionCode(String version) {
    Matcher release = RELEASE.matcher(version);
    if (!release.lookingAt()) {
      return 0;
    }
    return Integer.parseInt(release.group(1)) * 10_000
        + Integer.parseInt(release.group(2)) * 100
        + Integer.parseInt(release.group(3));
  }

  private ObjectNode putConfig() {
    SizeRange range = bench.bounds();
    boolean factor = range.factor() > 1;
    return root.putObject("config")
        .put("nthreads", bench.threads())
        .put("ngpus", bench.gpus())
        .put("minimum_bytes", range.min())
        .put("maximum_bytes", range.max())
        .put(factor ? "step_factor" : "step_bytes", factor ? range.factor() : range.step())
        .put("warmup_iters", bench.loop().warmUps())
        .put("iterations", bench.loop().iterations())
        .put("aggregated_iterations", bench.loop().aggregated())
        .put("validation", bench.messages().checks())
        .put("graph", series.graphLaunches())
        .put("blocking_collectives", "false")
        .put("per_iter_timing", "false")
        .put("per_iter_skip", 0)
        .put("parallel_init", "false");
  }

  void finish(List<SizeRow> rows) {
    ArrayNode results = root.putArray("results");
    for (SizeRow row : rows) {
      Workload each = row.workload();
      ObjectNode outOfPlace = figures(each, row.cell(series, false));
      ObjectNode inPlace = figures(each, row.cell(series, true));
      if (outOfPlace != null || inPlace != null) {
        ObjectNode result =
            results
                .addObject()
                .put("size", each.bytes())
                .put("count", each.count())
                .put("type", each.type().label())
                .put("redop", each.op().label())
                .put("root", "    -1");
        result.set("out_of_place", outOfPlace);
        result.set("in_place", inPlace);
        result.put("actual_iterations", bench.loop().iterations()).put("experiment_name", "");
      }
    }
    Footer footer = Footer.of(rows, series, ranks);
    root.putObject("out_of_bounds")
        .put("count", footer.failures())
        .put("okay", Boolean.toString(footer.failures() == 0));
    root.putObject("average_bus_bandwidth")
        .put("bandwidth", footer.busBandwidth())
        .put("okay", "unchecked");
    root.putArray("errors");
    root.put("end_time", now());
    write();
  }

  private @Nullable ObjectNode figures(Workload each, @Nullable Cell cell) {
    if (cell == null || cell.tableMicros() == null) {
      return null;
    }
    Bandwidth bandwidth = Bandwidth.of(each.bytes(), cell.tableMicros(), ranks);
    ObjectNode figures =
        root.objectNode()
            .put("time", cell.tableMicros())
            .put("alg_bw", bandwidth.algorithm())
            .put("bus_bw", bandwidth.bus());
    return bench.messages().checks() == 0
        ? figures.putNull("nwrong")
        : figures.put("nwrong", (double) cell.wrong());
  }

  private void write() {
    OutputFiles.replace(file, out -> out.write(root.toPrettyString() + "\n"));
  }

  private static String now() {
    return TIME.format(ZonedDateTime.now(ZoneId.systemDefault()));
  }
}

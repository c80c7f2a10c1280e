package dev.ranksum.scenario.bench;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.ranksum.call.Collectives;
import dev.ranksum.data.RanksumException;
import dev.ranksum.report.Environment;
import dev.ranksum.report.OutputFiles;
import dev.ranksum.report.ResultJson;
import dev.ranksum.scenario.Session;
import dev.ranksum.scenario.timing.Blocking;
import dev.ranksum.scenario.timing.Comments;
import dev.ranksum.scenario.timing.TimedCall;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Writes one series in the layout of nccl-tests' {@code -J}, whose booleans are strings. */
final class NcclTestsJson {
  private static final int LAYOUT_VERSION = 3;

  private final Path file;
  private final TableSubject subject;
  private final SizeBench bench;
  private final ObjectNode root = ResultJson.MAPPER.createObjectNode();

  private NcclTestsJson(Path file, TableSubject subject) {
    this.file = file;
    this.subject = subject;
    bench = subject.bench();
  }

  /** Writes all but the results, so that a place that cannot be written is found out at once. */
  static NcclTestsJson start(Path wanted, Session session, TableSubject subject) {
    NcclTestsJson json = new NcclTestsJson(reserve(wanted), subject);
    Environment environment = session.results().snapshot().environment();
    json.root.put("version", LAYOUT_VERSION).put("start_time", now());
    ArrayNode arguments = json.root.putArray("args");
    // Only the first word tells a reader which collective this is.
    if (subject.bench().table().standIn() || !subject.collective().equals(Collectives.ALL_REDUCE)) {
      arguments.add(subject.program());
    }
    environment.commandLine().forEach(arguments::add);
    ArrayNode variables = json.root.putArray("env");
    environment.variables().forEach((name, value) -> variables.add(name + "=" + value));
    json.root.put("nccl_version", subject.version());
    json.putConfig().set("devices", ResultJson.MAPPER.valueToTree(subject.ranks()));
    json.write();
    Comments.print(
        session.out(),
        "Writing JSON output to "
            + json.file
            + (subject.bench().table().standIn() ? "" : ": " + subject.series().label()));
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

  private ObjectNode putConfig() {
    SizeRange range = subject.bounds();
    boolean factor = range.factor() > 1;
    return root.putObject("config")
        .put("nthreads", bench.table().threads())
        .put("ngpus", bench.table().gpus())
        .put("minimum_bytes", range.min())
        .put("maximum_bytes", range.max())
        .put(factor ? "step_factor" : "step_bytes", factor ? range.factor() : range.step())
        .put("warmup_iters", bench.loop().warmUps())
        .put("iterations", bench.loop().iterations())
        .put("aggregated_iterations", bench.loop().aggregated())
        .put("validation", bench.messages().checks())
        .put("graph", subject.series().graphLaunches())
        .put(
            "blocking_collectives",
            Boolean.toString(bench.loop().table().blocking() != Blocking.NONE))
        .put("per_iter_timing", Boolean.toString(bench.loop().table().perIteration()))
        .put("per_iter_skip", bench.table().skippedIterations())
        .put("parallel_init", Boolean.toString(bench.table().parallelInit()));
  }

  void finish(List<SizeRow> rows) {
    ArrayNode results = root.putArray("results");
    for (SizeRow row : rows) {
      TimedCall each = row.each();
      ObjectNode result =
          root.objectNode()
              .put("size", each.bytes())
              .put("count", each.call().count())
              .put("type", each.call().type().label())
              .put("redop", subject.op(each))
              .put("root", "%6s".formatted(each.root()));
      boolean outOfPlace =
          putFigures(result, "out_of_place", each, row.cell(subject.series(), false));
      boolean inPlace = putFigures(result, "in_place", each, row.cell(subject.series(), true));
      if (outOfPlace || inPlace) {
        results.add(
            result.put("actual_iterations", bench.loop().iterations()).put("experiment_name", ""));
      }
    }
    Footer footer = subject.footer(rows);
    root.putObject("out_of_bounds")
        .put("count", footer.failures())
        .put("okay", Boolean.toString(footer.failures() == 0));
    root.putObject("average_bus_bandwidth")
        .put("bandwidth", footer.busBandwidth())
        .put("okay", Objects.toString(footer.fastEnough(), "unchecked"));
    root.putArray("errors");
    root.put("end_time", now());
    write();
  }

  /** Gives whether the cell was timed. */
  private boolean putFigures(
      ObjectNode result, String place, TimedCall each, @Nullable TimedCase cell) {
    if (cell == null || cell.table() == null) {
      result.putNull(place);
      return false;
    }
    TableTimes times = cell.table();
    TimedCall.Bandwidth bandwidth = each.bandwidth(times.micros());
    Long wrong = cell.wrong();
    result
        .putObject(place)
        .put(bench.table().cpuTime() ? "cpu_time" : "time", subject.shown(times))
        .put("alg_bw", bandwidth.algorithm())
        .put("bus_bw", bandwidth.bus())
        .put("nwrong", wrong == null ? null : Double.valueOf(wrong.doubleValue()));
    if (bench.loop().table().perIteration()) {
      ObjectNode spread =
          ResultJson.MAPPER.valueToTree(times.spread(bench.table().skippedIterations()));
      if (times.byProcess().size() > 1) {
        spread.putPOJO("per_process_max_times_us", times.byProcess());
      }
      result.set(place + "_per_iter", spread);
    }
    return true;
  }

  private void write() {
    OutputFiles.replace(file, out -> out.write(root.toPrettyString() + "\n"));
  }

  private static String now() {
    return TableSubject.localTime(Instant.now());
  }
}

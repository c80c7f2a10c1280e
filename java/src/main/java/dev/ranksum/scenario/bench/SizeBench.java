package dev.ranksum.scenario.bench;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.data.Status;
import dev.ranksum.oracle.Pattern;
import dev.ranksum.oracle.Workload;
import dev.ranksum.report.CaseResult;
import dev.ranksum.scenario.Scenario;
import dev.ranksum.scenario.Session;
import dev.ranksum.scenario.doctor.LinkCapacities;
import dev.ranksum.scenario.timing.Contender;
import dev.ranksum.scenario.timing.Contenders;
import dev.ranksum.scenario.timing.RunConditions;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Latency and bandwidth by size, in nccl-tests' table and side by side.
 *
 * @param threads {@code -t}, which is only reported
 * @param gpus {@code -g}, likewise
 * @param json where to write nccl-tests' JSON, if anywhere
 */
public record SizeBench(
    Messages messages, SizeChoice sizes, Loop loop, int threads, int gpus, @Nullable Path json)
    implements Scenario {

  @Override
  public void run(Session session) {
    RunConditions.print(session);
    Contenders contenders = new Contenders(session);
    RowTimer timer = new RowTimer(contenders, messages, loop, bounds().max());
    if (!timer.series().isEmpty()) {
      measure(contenders, timer);
    }
    contenders.rig().release();
  }

  SizeRange bounds() {
    return sizes.bounds(messages.types());
  }

  private void measure(Contenders contenders, RowTimer timer) {
    Session session = contenders.session();
    List<Series> series = timer.series();
    List<RankLine> ranks = session.gather(RankLine.of(session));
    List<NcclTestsJson> files = new ArrayList<>();
    if (json != null && session.ranks().rank() == 0) {
      series.forEach(each -> files.add(NcclTestsJson.start(json, session, this, each, ranks)));
    }
    NcclTestsTable live = new NcclTestsTable(session.out(), this, series.getFirst(), ranks);
    live.printHeader();
    timer.warmUpJit();
    long peakWhenWarm = session.device().memoryUse().peakAllocated();
    List<SizeRow> rows = new ArrayList<>();
    for (ElementType type : messages.types()) {
      for (ReduceOp op : messages.ops()) {
        int first = rows.size();
        for (long count : sizes.counts(type)) {
          SizeRow row = timer.time(new Workload(Pattern.EXACT, type, op, count));
          row.cells().values().forEach(cell -> contenders.record(cell.result()));
          live.printRow(row);
          rows.add(row);
        }
        requireWhatWasNamed(contenders, rows.subList(first, rows.size()));
      }
    }
    long growth = session.device().memoryUse().peakAllocated() - peakWhenWarm;
    session
        .results()
        .detail("allocated_while_timing_bytes", Collections.max(session.gather(growth)));
    live.printFooter(rows);
    for (Series each : series.subList(1, series.size())) {
      NcclTestsTable table = new NcclTestsTable(session.out(), this, each, ranks);
      table.printHeader();
      rows.forEach(table::printRow);
      table.printFooter(rows);
    }
    files.forEach(file -> file.finish(rows));
    new EventTables(session.out(), series, loop.placements(), rows).print();
    LinkCapacities.advise(session);
  }

  /** A type or operation that the user named, or a size that they listed, has to run. */
  private void requireWhatWasNamed(Contenders contenders, List<SizeRow> rows) {
    for (Contender contender : contenders.all()) {
      List<SizeRow> refused = rows.stream().filter(row -> isRefused(row, contender)).toList();
      if (refused.size() == rows.size()) {
        if (messages.named()) {
          reportRefusal(contenders, contender, rows.getFirst(), "every size");
        }
      } else if (sizes.range() == null) {
        refused.forEach(row -> reportRefusal(contenders, contender, row, "a listed size"));
      }
    }
  }

  private static boolean isRefused(SizeRow row, Contender contender) {
    List<CaseResult> cases = casesOf(row, contender);
    return !cases.isEmpty() && cases.stream().allMatch(each -> each.status() == Status.UNSUPPORTED);
  }

  private static void reportRefusal(
      Contenders contenders, Contender contender, SizeRow row, String what) {
    Workload each = row.workload();
    contenders.refused(
        CaseResult.of(contender.name()).name(what).call(each.type(), each.op(), each.count()),
        String.valueOf(casesOf(row, contender).getFirst().note()));
  }

  private static List<CaseResult> casesOf(SizeRow row, Contender contender) {
    return row.cells().values().stream()
        .map(Cell::result)
        .filter(result -> contender.name().equals(result.backend()))
        .toList();
  }
}

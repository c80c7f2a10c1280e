package dev.ranksum.scenario.bench;

import dev.ranksum.call.Collective;
import dev.ranksum.data.Status;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Failure;
import dev.ranksum.scenario.Session;
import dev.ranksum.scenario.timing.Contender;
import dev.ranksum.scenario.timing.Contenders;
import dev.ranksum.scenario.timing.TimedCall;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Times one collective in every size, and prints and records it. */
record CollectiveBench(
    SizeBench bench,
    Contenders contenders,
    RankGroups groups,
    RowTimer timer,
    Collective collective,
    SizeChoice sizes) {

  /** Collective. Gives the device memory that this rank allocated after its warm-up. */
  long run(BenchMemory memory) {
    Session session = contenders.session();
    List<TimedCall> likes = bench.messages().calls(collective, groups);
    List<TableSubject> subjects = subjects(likes);
    List<NcclTestsJson> files = new ArrayList<>();
    Path json = bench.table().json();
    if (json != null && session.ranks().rank() == 0) {
      subjects.forEach(each -> files.add(NcclTestsJson.start(json, session, each)));
    }
    NcclTestsTable live = new NcclTestsTable(session.out(), subjects.getFirst());
    live.printHeader();
    timer.warmUpJit(likes.getFirst());
    long peakWhenWarm = session.device().memoryUse().peakAllocated();
    List<SizeRow> rows = new ArrayList<>();
    List<List<SizeRow>> curves = new ArrayList<>();
    for (TimedCall like : likes) {
      int cycles = bench.loop().cycles();
      for (long cycle = 1; cycles == 0 || cycle <= cycles; cycle++) {
        List<SizeRow> latest = timeSizes(like, cycle, live);
        if (cycle == 1) {
          curves.add(latest);
        }
        if (cycles > 0) {
          rows.addAll(latest);
        }
      }
    }
    contenders.all().forEach(contender -> requireWhatWasNamed(contender, curves));
    long growth = session.device().memoryUse().peakAllocated() - peakWhenWarm;
    String memoryLine = bench.table().memory() ? memory.line() : null;
    live.printFooter(rows, memoryLine);
    for (TableSubject each : subjects.subList(1, subjects.size())) {
      NcclTestsTable table = new NcclTestsTable(session.out(), each);
      table.printHeader();
      rows.forEach(table::printRow);
      table.printFooter(rows, memoryLine);
    }
    files.forEach(file -> file.finish(rows));
    subjects.forEach(each -> holdToLeastBandwidth(each, rows));
    if (bench.loop().samples() > 0) {
      new EventTables(session.out(), timer.series(), timer.placements(collective), rows).print();
    }
    return growth;
  }

  private List<TableSubject> subjects(List<TimedCall> likes) {
    Session session = contenders.session();
    List<RankLine> ranks = session.gather(RankLine.of(session, groups, bench.table().standIn()));
    Map<String, Map<String, String>> libraries =
        session.results().snapshot().environment().libraries();
    return timer.series().stream()
        .map(
            series -> {
              String version =
                  libraries.getOrDefault(series.backend(), Map.of()).getOrDefault("version", "");
              return new TableSubject(
                  bench,
                  collective,
                  series,
                  sizes.bounds(likes),
                  ranks,
                  TableSubject.versionCode(version));
            })
        .toList();
  }

  private List<SizeRow> timeSizes(TimedCall like, long cycle, NcclTestsTable live) {
    List<TimedCall> own = sizes.calls(like);
    // Groups of other sizes round otherwise, and all must agree on which sizes coincide.
    List<TimedCall> printed =
        sizes.calls(new TimedCall(like.call(), like.preMultiplied(), groups.first().size()));
    Map<TimedCall, SizeRow> timed = new LinkedHashMap<>();
    List<SizeRow> rows = new ArrayList<>();
    for (int i = 0; i < own.size(); i++) {
      SizeRow row = timed.get(printed.get(i));
      if (row == null) {
        row = timer.time(own.get(i));
        timed.put(printed.get(i), row);
        row.cells().values().forEach(cell -> record(cell.result(), cycle));
      } else if (!bench.table().standIn()) {
        continue;
      }
      live.printRow(row);
      rows.add(row);
    }

    return rows;
  }

  /** A run may go on for ever, so of later cycles only what failed is kept. */
  private void record(CaseResult result, long cycle) {
    if (cycle == 1) {
      contenders.record(result);
    } else if (result.failed()) {
      String name = (result.name() == null ? "" : result.name() + ", ") + "cycle " + cycle;
      contenders.record(result.toBuilder().name(name).build());
    } else {
      contenders.leave();
    }
  }

  private void holdToLeastBandwidth(TableSubject subject, List<SizeRow> rows) {
    Footer footer = subject.footer(rows);
    if (Boolean.FALSE.equals(footer.fastEnough())) {
      String text =
          String.format(
              Locale.ROOT,
              "the mean bus bandwidth is %.4g GB/s, under %.0f%% of NCCL_TESTS_MIN_BW, %s",
              footer.busBandwidth(),
              100 * Footer.ENOUGH,
              bench.table().minBandwidth());
      contenders.record(
          CaseResult.of(subject.series().backend())
              .name("mean bus bandwidth of " + subject.series().label())
              .collective(collective.label(), null)
              .failure(Status.SLOW, Failure.of("slow", text, null))
              .build());
    }
  }

  /** A call that the user named, or a size that they listed, has to run. */
  private void requireWhatWasNamed(Contender contender, List<List<SizeRow>> curves) {
    if (bench.messages().everyCollective()
        && curves.stream().flatMap(List::stream).allMatch(row -> isRefused(row, contender))) {
      return;
    }
    for (List<SizeRow> rows : curves) {
      List<SizeRow> refused = rows.stream().filter(row -> isRefused(row, contender)).toList();
      if (refused.size() == rows.size()) {
        if (bench.messages().named()) {
          reportRefusal(contender, rows.getFirst(), "every size");
        }
      } else if (sizes.range() == null) {
        refused.stream().distinct().forEach(row -> reportRefusal(contender, row, "a listed size"));
      }
    }
  }

  private static boolean isRefused(SizeRow row, Contender contender) {
    List<CaseResult> cases = casesOf(row, contender);
    return !cases.isEmpty() && cases.stream().allMatch(each -> each.status() == Status.UNSUPPORTED);
  }

  private void reportRefusal(Contender contender, SizeRow row, String what) {
    contenders.refused(
        row.each().identify(CaseResult.of(contender.name()).name(what)),
        String.valueOf(casesOf(row, contender).getFirst().note()));
  }

  private static List<CaseResult> casesOf(SizeRow row, Contender contender) {
    return row.cells().values().stream()
        .map(TimedCase::result)
        .filter(result -> contender.name().equals(result.backend()))
        .toList();
  }
}

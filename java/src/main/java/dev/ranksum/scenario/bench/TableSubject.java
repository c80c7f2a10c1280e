package dev.ranksum.scenario.bench;

import dev.ranksum.call.Collective;
import dev.ranksum.call.Collectives;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.scenario.timing.TimedCall;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What one of nccl-tests' tables is of.
 *
 * @param bounds the sizes, for its header
 * @param version of the library under test as NCCL numbers it, such as 23007; 0 if it has none
 */
record TableSubject(
    SizeBench bench,
    Collective collective,
    Series series,
    SizeRange bounds,
    List<RankLine> ranks,
    int version) {
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss", Locale.ROOT);
  private static final Pattern RELEASE = Pattern.compile("(\\d{1,2})\\.(\\d{1,2})\\.(\\d{1,2})");

  String program() {
    return collective.label() + "_perf";
  }

  /** sendrecv_perf shows the operation that it was given, though it reduces nothing. */
  String op(TimedCall each) {
    List<ReduceOp> given = bench.messages().ops();
    return bench.table().standIn() && collective.equals(Collectives.SENDRECV)
        ? (given.isEmpty() ? TimedCall.MULSUM : given.getFirst().label())
        : each.op();
  }

  /** What the time column holds. */
  double shown(TableTimes times) {
    return bench.table().cpuTime() ? times.cpuMicros() : times.micros();
  }

  Footer footer(List<SizeRow> rows) {
    return Footer.of(rows, series, bench.table().minBandwidth());
  }

  static String localTime(Instant instant) {
    return TIME.format(instant.atZone(ZoneId.systemDefault()));
  }

  static int versionCode(String version) {
    Matcher release = RELEASE.matcher(version);
    if (!release.lookingAt()) {
      return 0;
    }
    return Integer.parseInt(release.group(1)) * 10_000
        + Integer.parseInt(release.group(2)) * 100
        + Integer.parseInt(release.group(3));
  }
}

package dev.ranksum.scenario.bench;

import dev.ranksum.scenario.Session;
import dev.ranksum.scenario.timing.Contenders;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.stream.LongStream;

/** The device memory that went at each stage of a run, for the line of nccl-tests' {@code -M}. */
final class BenchMemory {
  private static final List<String> UNITS = List.of("B", "KB", "MB", "GB");

  private final Session session;
  private final long opening;
  private long buffers;
  private long mark;

  /** Starts once the communicators are open. */
  BenchMemory(Contenders contenders) {
    session = contenders.session();
    opening = contenders.openingBytes();
    mark = used();
  }

  void buffersAllocated() {
    buffers = used() - mark;
    mark += buffers;
  }

  /** Collective. Each figure is the largest of any rank. */
  String line() {
    long[] most =
        LongStream.of(opening, buffers, used() - mark)
            .map(mine -> Collections.max(session.gather(mine)))
            .toArray();
    return "# GPU memory usage     : Initialization %s | User-Allocated %s | Collective %s | Total  %s"
        .formatted(
            amount(most[0]), amount(most[1]), amount(most[2]), amount(LongStream.of(most).sum()));
  }

  /** In three digits, and powers of 1024. */
  static String amount(long bytes) {
    int power =
        Math.min(UNITS.size() - 1, (63 - Long.numberOfLeadingZeros(Math.abs(bytes) | 1)) / 10);
    double value = bytes / Math.pow(1024, power);
    int decimals = Math.abs(value) < 10 ? 2 : Math.abs(value) < 100 ? 1 : 0;
    return String.format(Locale.ROOT, "%." + decimals + "f %s", value, UNITS.get(power));
  }

  private long used() {
    return session.device().memoryUse().observed();
  }
}

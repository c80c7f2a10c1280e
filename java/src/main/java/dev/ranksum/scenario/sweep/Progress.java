package dev.ranksum.scenario.sweep;

import dev.ranksum.data.Durations;
import dev.ranksum.report.Words;
import java.io.Console;
import java.io.PrintStream;
import java.time.Duration;
import java.util.function.LongSupplier;

/** A bar on a terminal; in a log, a line now and then. Other output goes through it. */
final class Progress {
  private static final int BAR_WIDTH = 20;
  private static final int LONGEST_STAGE = 20;
  private static final String ERASE_LINE = "\r\u001b[K";
  private static final long REDRAW_NANOS = Duration.ofMillis(100).toNanos();
  private static final long SHORTEST_LOG_GAP = Duration.ofSeconds(10).toNanos();
  private static final long LONGEST_LOG_GAP = Duration.ofMinutes(5).toNanos();

  private final PrintStream out;
  private final boolean isTerminal;
  private final LongSupplier clock;
  private final long start;
  private long nextShown;
  private boolean isDrawn;

  Progress(PrintStream out, boolean isTerminal, LongSupplier nanoClock) {
    this.out = out;
    this.isTerminal = isTerminal;
    this.clock = nanoClock;
    start = nanoClock.getAsLong();
    nextShown = isTerminal ? 0 : SHORTEST_LOG_GAP;
  }

  /** mpirun gives every rank a terminal for its output, so the launcher says what is behind it. */
  @SuppressWarnings("SystemConsoleNull") // It is null again in JDK 25, with no terminal.
  static Progress on(PrintStream out) {
    String told = System.getenv("RANKSUM_TERMINAL");
    Console console = System.console();
    boolean isTerminal = told == null ? console != null && console.isTerminal() : told.equals("1");
    return new Progress(out, isTerminal, System::nanoTime);
  }

  void show(String stage, double share, long calls, long failures) {
    long elapsed = clock.getAsLong() - start;
    if (elapsed < nextShown) {
      return;
    }
    double done = Math.clamp(share, 0, 1);
    String state =
        "%s%%, %s, %s failed, %s"
            .formatted(
                (int) (100 * done),
                Words.count(calls, "call"),
                failures,
                Durations.format(Duration.ofNanos(elapsed)));
    if (isTerminal) {
      int filled = (int) (BAR_WIDTH * done);
      String bar = "#".repeat(filled) + "-".repeat(BAR_WIDTH - filled);
      String tail = stage.substring(Math.max(0, stage.length() - LONGEST_STAGE));
      out.print(ERASE_LINE + tail + " [" + bar + "] " + state);
      out.flush();
      isDrawn = true;
      nextShown = elapsed + REDRAW_NANOS;
    } else {
      out.println(stage + ": " + state);
      nextShown = elapsed + Math.clamp(elapsed / 4, SHORTEST_LOG_GAP, LONGEST_LOG_GAP);
    }
  }

  void println(String text) {
    out.println((isDrawn ? ERASE_LINE : "") + text);
    isDrawn = false;
  }
}

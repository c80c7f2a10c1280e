package dev.ranksum.report.html;

import dev.ranksum.data.Status;
import dev.ranksum.report.history.StoredRun;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;

/** Short forms that the page's sections share. */
final class Labels {
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm 'UTC'", Locale.ROOT).withZone(ZoneOffset.UTC);

  private Labels() {}

  static String time(StoredRun run) {
    return TIME.format(run.summary().started());
  }

  /** A sign for a coloured cell, for those who cannot tell the colours apart. */
  static String sign(Status status) {
    return switch (status) {
      case PASS -> "✓";
      case UNSUPPORTED -> "–";
      case WRONG -> "✕";
      case HANG -> "H";
      case ERROR -> "!";
      case SLOW -> "S";
      case INCOMPLETE -> "?";
    };
  }
}

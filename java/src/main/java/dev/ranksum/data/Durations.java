package dev.ranksum.data;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Lengths of time as people type and read them. */
public final class Durations {
  private static final Duration LONGEST = Duration.ofDays(366);
  private static final String NUMBER = "(\\d{1,9}(?:\\.\\d{1,9})?) ?";
  private static final Pattern UNITS =
      Pattern.compile(
          ("(?:%1$sd(?:ays?)? ?)?(?:%1$sh(?:rs?|ours?)? ?)?(?:%1$sm(?:in(?:ute)?s?)? ?)?"
                  + "(?:%1$ss(?:ec(?:ond)?s?)?)?")
              .formatted(NUMBER));
  private static final long[] UNIT_SECONDS = {86_400, 3600, 60, 1};

  private Durations() {}

  /** Reads {@code 90} (seconds), {@code 90s}, {@code 20 min}, {@code 1h30m} or {@code 01:30:00}. */
  public static Duration parse(String text) {
    String typed =
        text.strip()
            .toLowerCase(Locale.ROOT)
            .replaceFirst("^(\\d+):(\\d\\d):(\\d\\d)$", "$1h$2m$3s")
            .replaceFirst("^[\\d.]+$", "$0s");
    Matcher parts = UNITS.matcher(typed);
    if (typed.isEmpty() || !parts.matches()) {
      throw RanksumException.badInput(
          "'" + text + "' is not a duration. Write seconds, or a time such as 90s, 20m or 1h30m");
    }
    long millis = 0;
    for (int unit = 0; unit < UNIT_SECONDS.length; unit++) {
      String number = parts.group(unit + 1);
      if (number != null) {
        BigDecimal unitMillis = BigDecimal.valueOf(1000 * UNIT_SECONDS[unit]);
        millis += new BigDecimal(number).multiply(unitMillis).longValue();
      }
    }
    if (millis > LONGEST.toMillis()) {
      throw RanksumException.badInput("the duration '" + text + "' is over the limit of a year");
    }
    return Duration.ofMillis(millis);
  }

  /** Writes {@code 4.2 s}, {@code 3 min 20 s} or {@code 8 h 5 min}. */
  public static String format(Duration time) {
    if (time.toHours() > 0) {
      return time.toHours() + " h " + time.toMinutesPart() + " min";
    }
    return time.toMinutes() > 0
        ? time.toMinutes() + " min " + time.toSecondsPart() + " s"
        : String.format(Locale.ROOT, "%.1f s", time.toMillis() / 1e3);
  }
}

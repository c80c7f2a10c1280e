package dev.ranksum.report;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** Numbers and text as the reports write them. */
public final class Words {
  private static final Pattern UNPRINTABLE =
      Pattern.compile("[\\p{Cc}\\p{Cs}\\x{FFFE}\\x{FFFF}&&[^\\t\\n]]");

  private Words() {}

  /** Writes {@code 1 case} or {@code 2,048 cases}. */
  public static String count(long number, String noun) {
    return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
  }

  /** Replaces the characters that XML forbids and that terminals obey. */
  public static String printable(String text) {
    return UNPRINTABLE.matcher(text).replaceAll("\uFFFD");
  }

  /** Writes a word so that a shell reads it back unchanged. */
  public static String quoted(String word) {
    return word.matches("[\\w@%+=:,./-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
  }

  /** Writes three significant digits, or all of the whole part if that is longer. */
  public static String number(double value) {
    if (!Double.isFinite(value) || Math.abs(value) >= 100) {
      return String.format(Locale.ROOT, "%.0f", value);
    }
    return BigDecimal.valueOf(value).round(new MathContext(3)).stripTrailingZeros().toPlainString();
  }

  /** Writes a command so that a shell reads its words back unchanged. */
  public static String command(List<String> words) {
    return String.join(" ", words.stream().map(Words::quoted).toList());
  }

  /** Writes {@code a, b and 3 more}. */
  public static String some(List<?> things, int most) {
    return String.join(", ", things.stream().limit(most).map(Object::toString).toList())
        + (things.size() > most ? " and " + (things.size() - most) + " more" : "");
  }
}

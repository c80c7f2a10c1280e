package dev.ranksum.data;

import java.math.BigDecimal;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Byte counts as people type and read them. Every suffix is a power of 1024. */
public final class Sizes {
  public static final long KIB = 1L << 10;
  public static final long MIB = 1L << 20;
  public static final long GIB = 1L << 30;

  private static final String PREFIXES = "KMGT";
  private static final Pattern SIZE =
      Pattern.compile("(\\d{1,19}(?:\\.\\d{1,9})?) ?(?:([KMGT])(?:I?B)?|B)?");

  private Sizes() {}

  /** Reads {@code 8}, {@code 128M}, {@code 1g} or {@code 1.5GiB}; part of a byte is dropped. */
  public static long parse(String text) {
    Matcher size = SIZE.matcher(text.strip().toUpperCase(Locale.ROOT));
    if (!size.matches()) {
      throw RanksumException.badInput(
          "'" + text + "' is not a size. Write a number, with K, M, G or T if you like: 128M");
    }
    int shift = size.group(2) == null ? 0 : 10 * (PREFIXES.indexOf(size.group(2)) + 1);
    BigDecimal bytes = new BigDecimal(size.group(1)).multiply(BigDecimal.valueOf(1L << shift));
    if (bytes.toBigInteger().bitLength() > 56) {
      throw RanksumException.badInput("the size '" + text + "' is too large");
    }
    return bytes.longValue();
  }

  /** Writes {@code 12 B}, {@code 160 KiB} or {@code 1.6 GiB}. */
  public static String format(long bytes) {
    int power = Math.min(PREFIXES.length(), (63 - Long.numberOfLeadingZeros(bytes | 1)) / 10);
    if (power == 0 || bytes < 0) {
      return bytes + " B";
    }
    long unit = 1L << (10 * power);
    String number =
        bytes % unit == 0
            ? Long.toString(bytes / unit)
            : String.format(Locale.ROOT, "%.1f", (double) bytes / unit);
    return number + " " + PREFIXES.charAt(power - 1) + "iB";
  }

  public static long roundUp(long value, long multiple) {
    return Math.ceilDiv(value, multiple) * multiple;
  }
}

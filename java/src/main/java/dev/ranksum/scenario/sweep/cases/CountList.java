package dev.ranksum.scenario.sweep.cases;

import dev.ranksum.data.RanksumException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;

/**
 * Lists of element counts as text: {@code 0..9} is a range, {@code 0..64/8} one in steps, and
 * {@code 7x3} is 7, three times.
 */
public final class CountList {
  public static final long LARGEST_COUNT = 1L << 40;
  public static final int LONGEST = 100_000;

  private static final int SHORTEST_STEPPED = 16;
  private static final Pattern ITEM =
      Pattern.compile("(\\d{1,13})(?:\\.\\.(\\d{1,13})(?:/([1-9]\\d{0,12}))?|x(\\d{1,6}))?");

  private CountList() {}

  /** Both ends are included. */
  public static List<Long> range(long first, long last) {
    return LongStream.rangeClosed(first, last).boxed().toList();
  }

  public static List<Long> parse(String text) {
    List<Long> counts = new ArrayList<>();
    for (String item : text.split("\\+", -1)) {
      Matcher parts = ITEM.matcher(item.strip());
      if (!parts.matches()) {
        throw RanksumException.badInput(
            "'" + item + "' is not a count. Write a whole number, or a range such as 0..64");
      }
      long first = Long.parseLong(parts.group(1));
      long last = parts.group(2) == null ? first : Long.parseLong(parts.group(2));
      int times = parts.group(4) == null ? 1 : Integer.parseInt(parts.group(4));
      long step = parts.group(3) == null ? 1 : Long.parseLong(parts.group(3));
      if (last < first || times == 0) {
        throw RanksumException.badInput("'" + item + "' holds no count");
      }
      if (last > LARGEST_COUNT || counts.size() + (last - first) / step + times > LONGEST) {
        throw RanksumException.badInput(
            "'%s' is too much: a list holds at most %s counts, each at most 2^40"
                .formatted(item, LONGEST));
      }
      counts.addAll(
          times > 1
              ? Collections.nCopies(times, first)
              : LongStream.iterate(first, at -> at <= last, at -> at + step).boxed().toList());
    }
    return List.copyOf(counts);
  }

  static String format(List<Long> counts) {
    StringJoiner text = new StringJoiner("+");
    int at = 0;
    while (at < counts.size()) {
      long first = counts.get(at);
      int same = run(counts, at, 0);
      long step = at + 1 < counts.size() ? counts.get(at + 1) - first : 1;
      int rising =
          run(counts, at, step > 1 && run(counts, at, step) >= SHORTEST_STEPPED ? step : 1);
      if (same > 1) {
        text.add(first + "x" + same);
      } else {
        text.add(
            first
                + (rising == 1
                    ? ""
                    : ".." + counts.get(at + rising - 1) + (step > 1 ? "/" + step : "")));
      }
      at += Math.max(same, rising);
    }
    return text.toString();
  }

  private static int run(List<Long> counts, int start, long step) {
    int length = 1;
    while (start + length < counts.size()
        && counts.get(start + length) == counts.get(start) + step * length) {
      length++;
    }
    return length;
  }
}

package dev.ranksum.scenario.sweep.cases;

import dev.ranksum.data.RanksumException;
import dev.ranksum.oracle.Placement;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Placements in short, as cases name them. Offsets are in elements. */
public final class Places {
  public static final Placement OUT = Placement.OUT_OF_PLACE;
  public static final Placement IN = Placement.IN_PLACE;

  private static final Pattern TEXT =
      Pattern.compile(
          "in(?:[-_ ]?place|:(\\d{1,9}))?|out(?:[-_ ]?of[-_ ]?place|:(\\d{1,9}):(\\d{1,9}))?");

  private Places() {}

  public static Placement in(int offset) {
    return new Placement(true, offset, offset);
  }

  public static Placement out(int inputOffset, int outputOffset) {
    return new Placement(false, inputOffset, outputOffset);
  }

  /** Out of place, at the same offsets. */
  public static Placement apart(Placement place) {
    return out(place.inputOffset(), place.outputOffset());
  }

  public static Placement aligned(Placement place) {
    return place.inPlace() ? IN : OUT;
  }

  public static Placement shifted(Placement place, int elements) {
    return new Placement(
        place.inPlace(),
        (place.inputOffset() + elements) % Placement.LARGEST_OFFSET,
        (place.outputOffset() + elements) % Placement.LARGEST_OFFSET);
  }

  /** Reads {@code in}, {@code out}, {@code in:1} or {@code out:0:3}. */
  public static Placement parse(String text) {
    Matcher place = TEXT.matcher(text.strip().toLowerCase(Locale.ROOT));
    if (!place.matches()) {
      throw RanksumException.badInput(
          "'%s' is not a place. Write in or out, or with offsets in elements in:1 or out:0:3"
              .formatted(text));
    }
    return place.group().startsWith("in")
        ? in(offset(place.group(1)))
        : out(offset(place.group(2)), offset(place.group(3)));
  }

  static String label(Placement place) {
    String name = place.inPlace() ? "in" : "out";
    if (place.equals(aligned(place))) {
      return name;
    }
    return name + ":" + place.inputOffset() + (place.inPlace() ? "" : ":" + place.outputOffset());
  }

  private static int offset(@Nullable String digits) {
    return digits == null ? 0 : Integer.parseInt(digits);
  }
}

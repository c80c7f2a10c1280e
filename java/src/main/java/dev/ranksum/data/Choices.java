package dev.ranksum.data;

import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;

/** Looks up a name that a person typed, and suggests the nearest one when it is unknown. */
public final class Choices {
  private static final int LONGEST_SHOWN = 80;

  private Choices() {}

  /** The choice with this label, ignoring case and surrounding space. */
  public static <T> T pick(
      String what, String typed, Collection<T> choices, Function<T, String> label) {
    return choices.stream()
        .filter(choice -> label.apply(choice).equalsIgnoreCase(typed.strip()))
        .findFirst()
        .orElseThrow(() -> unknown(what, typed, choices.stream().map(label).toList()));
  }

  public static RanksumException unknown(String what, String typed, List<String> known) {
    String shown = typed.substring(0, Math.min(typed.length(), LONGEST_SHOWN));
    String hint = nearest(shown, known).map(name -> " Did you mean '" + name + "'?").orElse("");
    return RanksumException.badInput(
        "unknown %s '%s'.%s Known: %s".formatted(what, shown, hint, String.join(", ", known)));
  }

  /** The known name that a slip of the fingers could have turned into {@code typed}. */
  public static Optional<String> nearest(String typed, Collection<String> known) {
    String folded = typed.toLowerCase(Locale.ROOT);
    return known.stream()
        .min(Comparator.comparingInt(name -> distance(folded, name)))
        .filter(name -> distance(folded, name) <= Math.max(2, name.length() / 3));
  }

  private static int distance(String a, String b) {
    int[] row = new int[b.length() + 1];
    for (int j = 0; j < row.length; j++) {
      row[j] = j;
    }
    for (int i = 1; i <= a.length(); i++) {
      int diagonal = row[0];
      row[0] = i;
      for (int j = 1; j < row.length; j++) {
        int replaced = diagonal + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
        diagonal = row[j];
        row[j] = Math.min(replaced, Math.min(row[j], row[j - 1]) + 1);
      }
    }
    return row[b.length()];
  }
}

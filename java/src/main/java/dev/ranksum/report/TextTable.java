package dev.ranksum.report;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A table for a terminal, laid out as its heading is drawn: {@code "[name ] [ size]"}. A column is
 * as wide as its brackets' content, and aligned left if that ends in a space. A last column outside
 * brackets takes any width.
 */
public record TextTable(String layout) {
  private static final Pattern COLUMN = Pattern.compile("\\[(.*?)]|[^\\[\\] ][^\\[\\]]*$");

  public String heading() {
    return layout.replaceAll("[\\[\\]]", "");
  }

  /** A missing cell is a dash, and a {@code Double} has two decimals. */
  public String row(@Nullable Object... cells) {
    var next =
        Arrays.stream(cells)
            .map(
                cell ->
                    cell == null
                        ? "-"
                        : cell instanceof Double real
                            ? String.format(Locale.ROOT, "%.2f", real)
                            : cell);
    String format =
        COLUMN
            .matcher(layout)
            .replaceAll(
                column ->
                    column.group(1) == null
                        ? "%s"
                        : (column.group(1).endsWith(" ") ? "%-" : "%")
                            + column.group(1).length()
                            + "s");
    return Words.printable(String.format(format, next.toArray()));
  }

  /** Lines of right-aligned columns, as wide as their cells. Rows have equal lengths. */
  public static List<String> fitted(List<List<String>> rows) {
    TextTable table =
        new TextTable(
            IntStream.range(0, rows.getFirst().size())
                .map(i -> rows.stream().mapToInt(row -> row.get(i).length()).reduce(1, Math::max))
                .mapToObj(width -> "[" + "-".repeat(width) + "]")
                .collect(Collectors.joining("  ")));
    return rows.stream().map(row -> table.row(row.toArray())).toList();
  }
}

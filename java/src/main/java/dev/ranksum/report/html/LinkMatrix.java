package dev.ranksum.report.html;

import dev.ranksum.data.Status;
import dev.ranksum.report.Link;
import dev.ranksum.report.Words;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Latency and bandwidth between each pair of ranks, darker where worse. */
final class LinkMatrix {
  private static final int MOST_RANKS = 128;
  private static final int MOST_WITH_FIGURES = 32;

  private record Pair(int from, int to) {}

  private final Map<Pair, Link> links = new HashMap<>();
  private final SortedSet<Integer> ranks = new TreeSet<>();
  private final List<String> hosts;

  private LinkMatrix(Shown run) {
    hosts = run.result().environment().hosts();
    for (Link link : run.result().links()) {
      links.put(new Pair(link.from(), link.to()), link);
      links.putIfAbsent(new Pair(link.to(), link.from()), link);
      ranks.addAll(List.of(link.from(), link.to()));
    }
  }

  static void write(Html html, List<Shown> runs) {
    List<Shown> measured = runs.stream().filter(run -> !run.result().links().isEmpty()).toList();
    if (measured.isEmpty()) {
      return;
    }
    html.section(
        "links",
        "Links",
        () -> {
          for (Shown run : measured) {
            LinkMatrix matrix = new LinkMatrix(run);
            html.element(
                "p.quiet",
                run.result().environment().shape()
                    + ", "
                    + Labels.time(run.stored())
                    + ". From row to column; the diagonal is to host memory. Darker is slower.");
            if (matrix.ranks.size() > MOST_RANKS) {
              html.element(
                  "p",
                  "Too many ranks to draw. Bad links are among the failures, and all are in "
                      + run.stored().file());
              continue;
            }
            html.within(
                "div.matrices",
                () -> {
                  matrix.table(html, "Latency, µs", Link::latencyUs, true);
                  matrix.table(html, "Bandwidth, GB/s", Link::bandwidthGbs, false);
                });
          }
        });
  }

  private void table(
      Html html, String caption, Function<Link, @Nullable Double> figure, boolean moreIsWorse) {
    var known =
        links.values().stream()
            .map(figure)
            .filter(Objects::nonNull)
            .mapToDouble(each -> Objects.requireNonNull(each))
            .filter(each -> each > 0)
            .summaryStatistics();
    double best = moreIsWorse ? known.getMin() : known.getMax();
    boolean figures = ranks.size() <= MOST_WITH_FIGURES;
    List<String> headings = new ArrayList<>(List.of("rank"));
    ranks.forEach(rank -> headings.add(figures ? rank.toString() : ""));
    html.open("figure");
    html.element("figcaption", caption);
    html.table(
        figures ? "table.matrix" : "table.matrix.dense",
        headings,
        () -> {
          for (int from : ranks) {
            html.open("tr");
            html.element("th", name(from));
            for (int to : ranks) {
              Link link = links.get(new Pair(from, to));
              if (link == null) {
                html.element("td", "");
              } else {
                cell(html, link, figure.apply(link), best, figures);
              }
            }
            html.close();
          }
        });
    html.close();
  }

  private void cell(Html html, Link link, @Nullable Double value, double best, boolean figures) {
    String text = value == null ? Labels.sign(link.status()) : Words.number(value);
    String title =
        name(link.from())
            + " to "
            + name(link.to())
            + ": "
            + text
            + ", "
            + Objects.requireNonNullElse(link.note(), link.status().label());
    if (link.status() == Status.PASS && value != null && value > 0) {
      // A hundred times worse than the best link is the darkest.
      double shade = 0.08 + 0.25 * Math.min(2, Math.abs(Math.log10(value / best)));
      html.element(
          "td.heat",
          figures ? text : "",
          "title",
          title,
          "style",
          String.format(Locale.ROOT, "--heat:%.2f", shade));
    } else {
      html.element("td.cell." + link.status().label(), figures ? text : "", "title", title);
    }
  }

  private String name(int rank) {
    return rank + (rank >= 0 && rank < hosts.size() ? " (" + hosts.get(rank) + ")" : "");
  }
}

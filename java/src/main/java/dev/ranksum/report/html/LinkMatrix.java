package dev.ranksum.report.html;

import static dev.ranksum.report.html.PageParts.NOTHING;
import static dev.ranksum.report.html.PageParts.quiet;
import static dev.ranksum.report.html.PageParts.scrolling;
import static dev.ranksum.report.html.PageParts.titled;
import static j2html.TagCreator.div;
import static j2html.TagCreator.each;
import static j2html.TagCreator.figcaption;
import static j2html.TagCreator.figure;
import static j2html.TagCreator.td;
import static j2html.TagCreator.th;
import static j2html.TagCreator.tr;

import dev.ranksum.data.Status;
import dev.ranksum.report.Link;
import dev.ranksum.report.LinksByNode;
import dev.ranksum.report.Words;
import j2html.tags.DomContent;
import j2html.tags.specialized.TdTag;
import j2html.tags.specialized.TrTag;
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

  private LinkMatrix(LoadedRun run) {
    hosts = run.result().environment().hosts();
    for (Link link : run.result().links()) {
      links.put(new Pair(link.from(), link.to()), link);
      links.putIfAbsent(new Pair(link.to(), link.from()), link);
      ranks.addAll(List.of(link.from(), link.to()));
    }
  }

  static DomContent render(List<LoadedRun> runs) {
    List<LoadedRun> measured =
        runs.stream().filter(run -> !run.result().links().isEmpty()).toList();
    return measured.isEmpty()
        ? NOTHING
        : titled("links", "Links", each(measured, run -> new LinkMatrix(run).draw(run)));
  }

  private DomContent draw(LoadedRun run) {
    String where = run.result().environment().shape() + ", " + PageParts.time(run.stored());
    if (ranks.size() > MOST_RANKS) {
      return each(quiet(where + "."), new NodeLinkTable(new LinksByNode(run.result())).render());
    }
    return each(
        quiet(where + ". From row to column; the diagonal is to host memory. Darker is slower."),
        div(
                matrix("Latency, µs", Link::latencyUs, true),
                matrix("Bandwidth, GB/s", Link::bandwidthGbs, false))
            .withClass("matrices"));
  }

  private DomContent matrix(
      String caption, Function<Link, @Nullable Double> figure, boolean moreIsWorse) {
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
    List<DomContent> rows = new ArrayList<>();
    for (int from : ranks) {
      TrTag row = tr(th(name(from)));
      for (int to : ranks) {
        Link link = links.get(new Pair(from, to));
        row.with(link == null ? td() : shaded(link, figure.apply(link), best, figures));
      }
      rows.add(row);
    }
    return figure(
        figcaption(caption),
        scrolling(figures ? "matrix" : "matrix dense", headings, each(rows.stream())));
  }

  private DomContent shaded(Link link, @Nullable Double value, double best, boolean figures) {
    String text = value == null ? PageParts.sign(link.status()) : Words.number(value);
    String note = Objects.requireNonNullElse(link.note(), link.status().label());
    String title = "%s to %s: %s, %s".formatted(name(link.from()), name(link.to()), text, note);
    TdTag cell = td(figures ? text : "");
    if (link.status() != Status.PASS || value == null || !(value > 0)) {
      return cell.withClass("cell " + link.status().label()).withTitle(title);
    }
    return heat(cell, value, best).withTitle(title);
  }

  /** A hundred times worse than {@code good} is the darkest. */
  static TdTag heat(TdTag cell, double value, double good) {
    double shade = 0.08 + 0.25 * Math.min(2, Math.abs(Math.log10(value / good)));
    return cell.withClass("heat").withStyle(String.format(Locale.ROOT, "--heat:%.2f", shade));
  }

  private String name(int rank) {
    return rank + (rank >= 0 && rank < hosts.size() ? " (" + hosts.get(rank) + ")" : "");
  }
}

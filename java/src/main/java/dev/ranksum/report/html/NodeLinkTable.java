package dev.ranksum.report.html;

import static dev.ranksum.report.html.PageParts.NOTHING;
import static dev.ranksum.report.html.PageParts.quiet;
import static dev.ranksum.report.html.PageParts.scrolling;
import static j2html.TagCreator.each;
import static j2html.TagCreator.td;
import static j2html.TagCreator.th;
import static j2html.TagCreator.tr;

import dev.ranksum.data.Status;
import dev.ranksum.report.Link;
import dev.ranksum.report.LinkRoute;
import dev.ranksum.report.LinksByNode;
import dev.ranksum.report.LinksByNode.NodeLinks;
import dev.ranksum.report.Words;
import j2html.tags.DomContent;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** A row for each node with its links on each route, worst first. */
final class NodeLinkTable {
  private static final int MOST_ROWS = 2048;

  /** {@code share} is of the median node's bandwidth, on the route where that is least. */
  private record Row(String node, Status status, long bad, double share) {}

  private final LinksByNode links;
  private final Map<LinkRoute, Double> typical = new EnumMap<>(LinkRoute.class);
  private final List<LinkRoute> routes;

  NodeLinkTable(LinksByNode links) {
    this.links = links;
    routes = Stream.of(LinkRoute.values()).filter(route -> !links.on(route).isEmpty()).toList();
    routes.forEach(route -> typical.put(route, links.typicalBandwidth(route).orElse(0.0)));
  }

  DomContent render() {
    List<Row> rows =
        routes.stream()
            .flatMap(route -> links.on(route).keySet().stream())
            .distinct()
            .map(this::row)
            .sorted(
                Comparator.comparing(Row::status, Comparator.reverseOrder())
                    .thenComparingDouble(Row::share)
                    .thenComparing(Row::bad, Comparator.reverseOrder()))
            .toList();
    List<String> headings = new ArrayList<>(List.of("node"));
    routes.forEach(route -> headings.add(route.title()));
    return each(
        quiet("Nodes, worst first. Each shows its slowest rank, by that rank's best link."),
        scrolling("matrix", headings, each(rows.stream().limit(MOST_ROWS).map(this::draw))),
        rows.size() > MOST_ROWS
            ? quiet("And " + Words.count(rows.size() - MOST_ROWS, "better node") + ".")
            : NOTHING);
  }

  private Row row(String node) {
    Status status = Status.PASS;
    long bad = 0;
    double share = Double.MAX_VALUE;
    for (LinkRoute route : routes) {
      NodeLinks own = links.on(route).get(node);
      if (own != null) {
        status = status.worst(own.worst().status());
        bad += own.bad();
        share =
            Math.min(
                share, own.leastGbs().orElse(0.0) / Objects.requireNonNull(typical.get(route)));
      }
    }
    return new Row(node, status, bad, share);
  }

  private DomContent draw(Row row) {
    return tr(th(row.node()), each(routes, route -> cell(route, row.node())));
  }

  private DomContent cell(LinkRoute route, String node) {
    NodeLinks own = links.on(route).get(node);
    if (own == null) {
      return td();
    }
    String figures =
        own.leastGbs().map(gbs -> Words.number(gbs) + " GB/s").orElse("–")
            + own.mostMicros().map(us -> ", " + Words.number(us) + " µs").orElse("");
    Link worst = own.worst();
    return worst.status() == Status.PASS
        ? LinkMatrix.heat(
            td(figures), own.leastGbs().orElse(0.0), Objects.requireNonNull(typical.get(route)))
        : td(figures + "; " + Words.count(own.bad(), "bad link"))
            .withClass("cell " + worst.status().label())
            .withTitle(
                "to %s: %s"
                    .formatted(
                        links.nodeOf(worst.to()),
                        Objects.requireNonNullElse(worst.note(), worst.status().label())));
  }
}

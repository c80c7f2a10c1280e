package dev.ranksum.report;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ranksum.call.Collectives;
import dev.ranksum.data.Sizes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Sets a run's bandwidth beside what its links allow and what others have published. */
public final class BandwidthAdvice {
  /** The run's detail that holds a {@link Capacity} for each route, by the route's name. */
  public static final String DETAIL = "link_capacity";

  /** Below this, an all-reduce is still far from its full bandwidth. */
  private static final long LARGE_BYTES = 256 * Sizes.MIB;

  /**
   * What the hardware can carry in one direction.
   *
   * @param gbs for one rank
   * @param count how many such links a ring can use together
   * @param link such as {@code 18 NVLinks}
   */
  public record Capacity(double gbs, int count, String link) {
    private double total() {
      return gbs * count;
    }
  }

  private final RunResult run;
  private final List<String> lines = new ArrayList<>();

  private BandwidthAdvice(RunResult run) {
    this.run = run;
  }

  /** A sentence or two for each route and back end; none where the run measured no GPU's link. */
  public static List<String> of(RunResult run) {
    BandwidthAdvice advice = new BandwidthAdvice(run);
    if (run.environment().hasOwnGpus()) {
      advice.adviseOnLinks();
      advice.adviseOnCalls();
    }
    return advice.lines;
  }

  private void adviseOnLinks() {
    LinksByNode links = new LinksByNode(run);
    for (LinkRoute route : LinkRoute.values()) {
      links
          .typicalBandwidth(route)
          .ifPresent(
              gbs ->
                  add(
                      "%s: %s GB/s".formatted(route.title(), Words.number(gbs)),
                      capacity(route).map(one -> share(gbs, one.gbs(), one.link())),
                      route));
    }
  }

  private void adviseOnCalls() {
    Map<String, CaseResult> fastest = new LinkedHashMap<>();
    Comparator<CaseResult> byBandwidth =
        Comparator.comparing(each -> Objects.requireNonNull(each.busbwGbs()));
    for (CaseResult each : run.cases()) {
      if (each.status().isRight()
          && Collectives.ALL_REDUCE.label().equals(each.collectiveOrDefault())
          && each.backend() != null
          && each.busbwGbs() != null
          && each.busbwGbs() > 0) {
        fastest.merge(each.backend(), each, BinaryOperator.maxBy(byBandwidth));
      }
    }
    fastest.forEach(
        (backend, best) -> {
          double gbs = Objects.requireNonNull(best.busbwGbs());
          long bytes = Objects.requireNonNullElse(best.bytes(), 0L);
          add(
              "%s: a bus bandwidth of %s GB/s at %s%s"
                  .formatted(
                      backend,
                      Words.number(gbs),
                      Sizes.format(bytes),
                      bytes < LARGE_BYTES ? " (links fill only with gigabytes: try -e 8G)" : ""),
              narrowest().map(one -> shareOfRing(gbs, one)),
              null);
        });
  }

  /** Across nodes nothing is claimed unless the network's rate is known. */
  private Optional<Capacity> narrowest() {
    Optional<Capacity> network = capacity(LinkRoute.BETWEEN_NODES);
    return run.environment().nodes() > 1 && network.isEmpty()
        ? Optional.empty()
        : Stream.concat(network.stream(), capacity(LinkRoute.IN_NODE).stream())
            .min(Comparator.comparingDouble(Capacity::total));
  }

  private static String shareOfRing(double gbs, Capacity one) {
    String links = (one.count() > 1 ? one.count() + " x " : "") + one.link();
    return share(gbs, one.total(), "a ring over " + links)
        + (gbs > one.total() ? "; trees and reduction in switches can pass that" : "");
  }

  private static String share(double gbs, double most, String link) {
    return ", %s%% of the %s GB/s of %s"
        .formatted(Math.round(100 * gbs / most), Words.number(most), link);
  }

  private void add(String measured, Optional<String> share, @Nullable LinkRoute route) {
    List<PublishedBandwidth> published = PublishedBandwidth.of(run.environment(), route);
    if (share.isPresent() || !published.isEmpty()) {
      StringBuilder line = new StringBuilder(measured).append(share.orElse("")).append('.');
      published.forEach(one -> line.append(' ').append(one.text()).append('.'));
      lines.add(line.toString());
    }
  }

  private Optional<Capacity> capacity(LinkRoute route) {
    JsonNode stored =
        ResultJson.MAPPER
            .<JsonNode>valueToTree(run.details().getOrDefault(DETAIL, ""))
            .path(route.label());
    return Optional.of(
            new Capacity(
                stored.path("gbs").asDouble(),
                stored.path("count").asInt(),
                stored.path("link").asText()))
        .filter(one -> one.total() > 0);
  }
}

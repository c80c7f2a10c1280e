package dev.ranksum.report.compare;

import static dev.ranksum.report.Words.number;

import dev.ranksum.data.Status;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Link;
import dev.ranksum.report.LinkRoute;
import dev.ranksum.report.LinksByNode;
import dev.ranksum.report.LinksByNode.NodeLinks;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.compare.ComparedCase.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Compares the links of two doctor runs, node by node. */
final class LinkComparison {
  private static final String DOCTOR = "doctor";

  /** A run has one figure for a link, so its noise is not known, and is taken to be this factor. */
  private static final double NOISE_ON_GPUS = 1.1;

  /** As in doctor itself: the times of CPUs and shared GPUs show mostly who else used them. */
  private static final double NOISE_ELSEWHERE = 20;

  /** Latency depends on the partners that a node happened to get. */
  private static final double LATENCY_ROOM = 2;

  private final LinksByNode before;
  private final LinksByNode after;
  private final double allowed;
  private final double noise;
  private final boolean severalHosts;
  private final boolean ownGpus;
  private final List<ComparedCase> findings = new ArrayList<>();
  private final List<String> summary = new ArrayList<>();

  private LinkComparison(RunResult base, RunResult next, Thresholds thresholds) {
    before = new LinksByNode(base);
    after = new LinksByNode(next);
    allowed = 1 + thresholds.slowdownPercent(next, CaseResult.named(DOCTOR).build()) / 100;
    ownGpus = base.environment().hasOwnGpus() && next.environment().hasOwnGpus();
    severalHosts = next.environment().hosts().stream().distinct().count() > 1;
    noise = ownGpus ? NOISE_ON_GPUS : NOISE_ELSEWHERE;
    for (LinkRoute route : LinkRoute.values()) {
      compare(route);
    }
  }

  /** Empty unless each side is one run of doctor. */
  static Optional<LinkComparison> of(
      List<RunResult> base, List<RunResult> next, Thresholds thresholds) {
    return isDoctor(base) && isDoctor(next)
        ? Optional.of(new LinkComparison(base.getFirst(), next.getFirst(), thresholds))
        : Optional.empty();
  }

  List<ComparedCase> findings() {
    return findings;
  }

  /** A line for each route that both runs have. */
  List<String> summary() {
    return summary;
  }

  private static boolean isDoctor(List<RunResult> side) {
    return side.size() == 1 && side.getFirst().command().equals(DOCTOR);
  }

  private void compare(LinkRoute route) {
    Optional<Double> typicalGbs = before.typicalBandwidth(route);
    Optional<Double> typicalMicros = before.typicalLatency(route);
    Optional<Double> nowGbs = after.typicalBandwidth(route);
    if (typicalGbs.isPresent() && nowGbs.isPresent()) {
      summary.add(
          "%s: the median node has %s GB/s, and had %s"
              .formatted(route.title(), number(nowGbs.get()), number(typicalGbs.get())));
    }
    after
        .on(route)
        .forEach(
            (node, now) -> {
              // A node that the base lacks is held to the base's median node.
              Optional<NodeLinks> was = Optional.ofNullable(before.on(route).get(node));
              judge(
                  route,
                  node,
                  now,
                  was.flatMap(NodeLinks::leastGbs).or(() -> typicalGbs),
                  was.flatMap(NodeLinks::mostMicros).or(() -> typicalMicros));
            });
  }

  private void judge(
      LinkRoute route,
      String node,
      NodeLinks now,
      Optional<Double> wasGbs,
      Optional<Double> wasMicros) {
    Link worst = now.worst();
    Optional<Double> gbs = now.leastGbs();
    if (worst.status() != Status.PASS) {
      Kind kind =
          switch (worst.status()) {
            case WRONG -> Kind.WRONG;
            case SLOW -> Kind.SLOWER;
            default -> Kind.LOST;
          };
      add(
          kind,
          route,
          node,
          "rank %s to rank %s: %s"
              .formatted(
                  worst.from(),
                  worst.to(),
                  Optional.ofNullable(worst.note()).orElse(worst.status().label())));
    } else if (wasGbs.isPresent() && gbs.isPresent()) {
      String text = "%s GB/s, was %s".formatted(number(gbs.get()), number(wasGbs.get()));
      double slowdown = wasGbs.get() / gbs.get();
      Optional<Double> micros = now.mostMicros();
      // Processes that share a core or a GPU wait for whole time slices.
      boolean realLatency = ownGpus || (severalHosts && route == LinkRoute.BETWEEN_NODES);
      if (realLatency && wasMicros.isPresent() && micros.isPresent()) {
        text += "; %s us, was %s".formatted(number(micros.get()), number(wasMicros.get()));
        double lag = micros.get() / wasMicros.get() / LATENCY_ROOM;
        slowdown = lag > allowed ? Math.max(slowdown, lag) : slowdown;
      }
      add(kindOf(slowdown), route, node, text);
    }
  }

  private Kind kindOf(double slowdown) {
    if (slowdown > allowed) {
      return slowdown > allowed * noise ? Kind.SLOWER : Kind.NOISY;
    }
    return slowdown * allowed * noise < 1 ? Kind.FASTER : Kind.SAME;
  }

  private void add(Kind kind, LinkRoute route, String node, String text) {
    CaseResult subject = CaseResult.named(route.title()).build();
    findings.add(new ComparedCase(kind, DOCTOR, node, subject, null, null, text));
  }
}

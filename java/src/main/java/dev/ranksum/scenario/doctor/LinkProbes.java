package dev.ranksum.scenario.doctor;

import dev.ranksum.data.Status;
import dev.ranksum.job.Place;
import dev.ranksum.job.Ranks;
import dev.ranksum.report.LinkRoute;
import dev.ranksum.scenario.Session;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Runs rounds of disjoint pairs on the real job. Everything here is collective. */
final class LinkProbes {
  private final Session session;
  private final Ranks ranks;
  private final KernelProbe kernels;
  private final @Nullable NetworkProbe network;
  private long rounds;

  LinkProbes(Session session, Duration patience) {
    this.session = session;
    ranks = session.ranks();
    kernels = new KernelProbe(session, patience);
    boolean severalNodes = ranks.places().stream().map(Place::node).distinct().count() > 1;
    if (severalNodes) {
      ranks.requireMpi("doctor's test of the links between nodes");
    }
    network = severalNodes ? new NetworkProbe(ranks, session.seed(), patience) : null;
  }

  /** Measures pairs of one route, and gives every rank all the measurements. */
  List<PairMeasurement> round(List<RankPair> pairs) {
    rounds++;
    LinkRoute route = pairs.getFirst().route();
    ranks.watchdog().enter("the test of " + route.title());
    // Rank 0 may have been writing results, which must not count against its partner's patience.
    ranks.barrier();
    Place self = ranks.places().get(ranks.rank());
    LinkReading own =
        pairs.stream()
            .filter(pair -> pair.has(self))
            .findFirst()
            .map(pair -> measure(route, pair.opposite(self)))
            .orElse(LinkReading.IDLE);
    List<LinkReading> all = session.gather(own);
    if (route == LinkRoute.BETWEEN_NODES
        && all.stream().anyMatch(one -> one.status() != Status.PASS)) {
      Objects.requireNonNull(network).reopen();
    }
    return pairs.stream()
        .map(p -> new PairMeasurement(p, all.get(p.low().jobRank()), all.get(p.high().jobRank())))
        .toList();
  }

  void close() {
    if (network != null) {
      network.close();
    }
    kernels.close();
  }

  private LinkReading measure(LinkRoute route, Place peer) {
    return route == LinkRoute.BETWEEN_NODES
        ? Objects.requireNonNull(network).measure(peer.jobRank())
        : kernels.measure(peer, rounds);
  }
}

package dev.ranksum.collective.ll;

import dev.ranksum.data.RanksumException;
import dev.ranksum.device.KernelModule;
import dev.ranksum.job.Place;
import dev.ranksum.job.Ranks;
import dev.ranksum.transport.NodeGrid;
import dev.ranksum.transport.WaitMonitor;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.function.Supplier;

/** Puts into words the wait that a kernel gave up. */
final class WaitExplainer {
  /** The {@code Site} of cuda/ll/context.cuh. */
  private enum WaitSite {
    CONTRIBUTION("its contribution"),
    RESULT("the result of its slice"),
    STEP("its next step"),
    ENTRY("it to begin the call"),
    EXIT("it to end the call"),
    PROXY("its node's part"),
    OTHER_BUFFERS(""),
    PEER_GAVE_UP("");

    private final String awaited;

    WaitSite(String awaited) {
      this.awaited = awaited;
    }
  }

  private final Map<Integer, WaitSite> sites = new HashMap<>();

  private final List<Place> places;
  private final Place self;
  private final List<Integer> mates;
  private volatile Supplier<OptionalInt> awaitedByProxy = OptionalInt::empty;

  WaitExplainer(Ranks ranks, NodeGrid grid, KernelModule module) {
    module.codes("Site", WaitSite.class).forEach((site, code) -> sites.put(code, site));
    places = ranks.places();
    self = places.get(ranks.rank());
    mates = grid.mates();
  }

  void askProxy(Supplier<OptionalInt> awaitedRank) {
    awaitedByProxy = awaitedRank;
  }

  RanksumException explain(WaitMonitor.Failure failure) {
    Place peer = places.get(mates.get(failure.peer()));
    WaitSite site = Objects.requireNonNull(sites.get(failure.site()));
    if (site == WaitSite.OTHER_BUFFERS) {
      return RanksumException.badInput(
          self
              + " and "
              + peer
              + " passed different buffers, offsets or counts to one call. Buffers from the"
              + " communicator must be used alike on all ranks");
    }
    if (site == WaitSite.PEER_GAVE_UP) {
      return RanksumException.hang(self + " found that " + peer + " had given the call up");
    }
    if (site == WaitSite.PROXY) {
      OptionalInt awaited = awaitedByProxy.get();
      if (awaited.isEmpty()) {
        return RanksumException.hang(self + " waited for its own proxy thread");
      }
      peer = places.get(awaited.getAsInt());
    }
    return RanksumException.hang(
        "%s waited for %s: block %s wanted %s"
            .formatted(self, peer, failure.block(), site.awaited));
  }
}

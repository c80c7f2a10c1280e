package dev.ranksum.collective.ll;

import dev.ranksum.data.RanksumException;
import dev.ranksum.job.Place;
import dev.ranksum.job.Ranks;
import dev.ranksum.transport.NodeGrid;
import dev.ranksum.transport.WaitMonitor;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.Supplier;

/** Puts into words the wait that a kernel gave up. */
final class WaitExplainer {
  /** In the order of {@code Site} in cuda/ll/context.cuh. */
  private static final List<String> AWAITED =
      List.of(
          "its contribution",
          "the result of its slice",
          "its next step",
          "it to begin the call",
          "it to end the call",
          "its node's part");

  private static final int PROXY = 5;
  private static final int OTHER_BUFFERS = 6;
  private static final int PEER_GAVE_UP = 7;

  private final List<Place> places;
  private final Place self;
  private final List<Integer> mates;
  private volatile Supplier<OptionalInt> awaitedByProxy = OptionalInt::empty;

  WaitExplainer(Ranks ranks, NodeGrid grid) {
    places = ranks.places();
    self = places.get(ranks.rank());
    mates = grid.mates();
  }

  void askProxy(Supplier<OptionalInt> awaitedRank) {
    awaitedByProxy = awaitedRank;
  }

  RanksumException explain(WaitMonitor.Failure failure) {
    Place peer = places.get(mates.get(failure.peer()));
    if (failure.site() == OTHER_BUFFERS) {
      return RanksumException.badInput(
          self
              + " and "
              + peer
              + " passed different buffers, offsets or counts to one call. Buffers from the"
              + " communicator must be used alike on all ranks");
    }
    if (failure.site() == PEER_GAVE_UP) {
      return RanksumException.hang(self + " found that " + peer + " had given the call up");
    }
    if (failure.site() == PROXY) {
      OptionalInt awaited = awaitedByProxy.get();
      if (awaited.isEmpty()) {
        return RanksumException.hang(self + " waited for its own proxy thread");
      }
      peer = places.get(awaited.getAsInt());
    }
    return RanksumException.hang(
        "%s waited for %s: block %s wanted %s"
            .formatted(self, peer, failure.block(), AWAITED.get(failure.site())));
  }
}

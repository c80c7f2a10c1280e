package dev.ranksum.plan.verify;

/**
 * Each event's order against the start and the end of every rank's kernel. Order between launches
 * can only pass through those, so this also says what a rank that runs ahead can meet.
 */
final class LaunchOrder {
  private final int words;
  private final long[] afterStart;
  private final long[] beforeEnd;
  private final long[] visibleAtEnd;

  LaunchOrder(HappensBefore order, int ranks) {
    words = Math.ceilDiv(ranks, Long.SIZE);
    WorkLimit.require((long) order.size() * words, 2 * WorkLimit.MAX_ITEMS, "words of rank sets");
    afterStart = new long[order.size() * words];
    beforeEnd = new long[afterStart.length];
    visibleAtEnd = new long[afterStart.length];
    for (int event = 0; event < order.size(); event++) {
      if (order.isRunByBlock(event)) {
        int rank = order.site(event).rank();
        int word = event * words + rank / Long.SIZE;
        afterStart[word] = 1L << (rank % Long.SIZE);
        beforeEnd[word] = afterStart[word];
        visibleAtEnd[word] = afterStart[word];
      }
      order.edgesInto(event, (earlier, later, _) -> merge(afterStart, later, earlier));
    }
    for (int event = order.size() - 1; event >= 0; event--) {
      order.edgesInto(
          event,
          (earlier, later, publishes) -> {
            merge(beforeEnd, earlier, later);
            if (publishes) {
              merge(visibleAtEnd, earlier, later);
            }
          });
    }
  }

  boolean followsStart(int event, int rank) {
    return has(afterStart, event, rank);
  }

  /** Whether a read is over, or a write visible, when this rank's kernel ends. */
  boolean precedesEnd(int event, boolean writes, int rank) {
    return has(writes ? visibleAtEnd : beforeEnd, event, rank);
  }

  boolean precedesSomeEnd(int event) {
    for (int word = 0; word < words; word++) {
      if (beforeEnd[event * words + word] != 0) {
        return true;
      }
    }
    return false;
  }

  /** Whether {@code event} is over before {@code next} happens in the following launch. */
  boolean precedesNextLaunch(int event, boolean writes, int next) {
    long[] ends = writes ? visibleAtEnd : beforeEnd;
    for (int word = 0; word < words; word++) {
      if ((ends[event * words + word] & afterStart[next * words + word]) != 0) {
        return true;
      }
    }
    return false;
  }

  private boolean has(long[] sets, int event, int rank) {
    return (sets[event * words + rank / Long.SIZE] & (1L << (rank % Long.SIZE))) != 0;
  }

  private void merge(long[] sets, int into, int from) {
    for (int word = 0; word < words; word++) {
      sets[into * words + word] |= sets[from * words + word];
    }
  }
}

package dev.ranksum.plan.verify;

import dev.ranksum.plan.Site;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/**
 * Happens-before within a launch, as a graph whose edges run from lower to higher event numbers.
 * Every edge orders execution. An edge that publishes also makes earlier writes visible; a packet
 * or a relaxed signal does not.
 */
final class HappensBefore {
  /** The block of an event that is no block's own, such as the proxy's. */
  static final int NO_BLOCK = -1;

  private final WorkLimit budget;
  private final List<Site> sites = new ArrayList<>();
  private final IntList blocks = new IntList();
  private final BitSet syncs = new BitSet();
  private final IntList firstEdge = new IntList();
  private final IntList edges = new IntList();
  private final IntList lastSearch = new IntList();
  private final IntList queue = new IntList();
  private int searches;

  /** Visits an edge. */
  interface EdgeVisitor {
    void visit(int earlier, int later, boolean publishes);
  }

  HappensBefore(WorkLimit budget) {
    this.budget = budget;
  }

  /** Starts an event. The edges added until the next one lead to it. */
  int add(Site site, int block) {
    sites.add(site);
    blocks.add(block);
    firstEdge.add(edges.size());
    lastSearch.add(0);
    WorkLimit.require(sites.size(), WorkLimit.MAX_ITEMS, "events in a launch");
    return sites.size() - 1;
  }

  /** As {@link #add}, for an event that follows all earlier ones of its block. */
  int addSync(Site site, int block) {
    syncs.set(size());
    return add(site, block);
  }

  /** Orders the newest event after another, if that is not -1. */
  void after(int earlier, boolean publishes) {
    if (earlier >= 0) {
      edges.add(earlier * 2 + (publishes ? 1 : 0));
      WorkLimit.require(edges.size(), 4 * WorkLimit.MAX_ITEMS, "orderings in a launch");
    }
  }

  int size() {
    return sites.size();
  }

  Site site(int event) {
    return sites.get(event);
  }

  /** The step of a rank that ran last, or words that say it has none. */
  Object lastSiteOf(int rank) {
    for (int event = size() - 1; event >= 0; event--) {
      if (isRunByBlock(event) && site(event).rank() == rank) {
        return site(event);
      }
    }
    return "no step at all";
  }

  boolean isRunByBlock(int event) {
    return blocks.get(event) != NO_BLOCK;
  }

  void edgesInto(int event, EdgeVisitor visitor) {
    for (int edge = firstEdge.get(event); edge < edgeEnd(event); edge++) {
      visitor.visit(edges.get(edge) / 2, event, edges.get(edge) % 2 == 1);
    }
  }

  /** Whether {@code earlier} has run before {@code later} does, in every interleaving. */
  boolean precedes(int earlier, int later) {
    return search(earlier, later, false);
  }

  /** Whether {@code later} also sees what {@code earlier} wrote. */
  boolean publishes(int earlier, int later) {
    return search(earlier, later, true);
  }

  // Clocks would need an entry for every thread of every block. The paths that matter are short.
  private boolean search(int earlier, int later, boolean publishing) {
    if (earlier >= later) {
      return earlier == later;
    }
    int block = blocks.get(earlier);
    searches++;
    queue.clear();
    queue.add(later);
    for (int head = 0; head < queue.size(); head++) {
      int event = queue.get(head);
      int end = edgeEnd(event);
      budget.spend(1L + end - firstEdge.get(event));
      for (int edge = firstEdge.get(event); edge < end; edge++) {
        int before = edges.get(edge) / 2;
        if (before < earlier
            || (publishing && edges.get(edge) % 2 == 0)
            || lastSearch.get(before) == searches) {
          continue;
        }
        if (before == earlier || (blocks.get(before) == block && syncs.get(before))) {
          return true;
        }
        lastSearch.set(before, searches);
        queue.add(before);
      }
    }
    return false;
  }

  private int edgeEnd(int event) {
    return event + 1 < size() ? firstEdge.get(event + 1) : edges.size();
  }
}

package dev.ranksum.plan.dsl;

import dev.ranksum.plan.Channel;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A rank's operations as they are emitted: with semaphores between blocks, and syncs within. */
record OrderedRank(List<List<Op>> blocks, int semaphores) {
  static OrderedRank of(RankTrace trace) {
    Map<Op, List<Channel>> acquired = new HashMap<>();
    Map<Op, List<Channel>> released = new HashMap<>();
    int semaphores = 0;
    for (List<Op> block : trace.blocks()) {
      // A wait for one operation of a block covers all those before it.
      Map<Integer, Integer> covered = new HashMap<>();
      for (Op op : block) {
        for (Op earlier :
            op.awaited.stream().sorted(Comparator.comparingInt(each -> -each.position)).toList()) {
          if (covered.getOrDefault(earlier.block, -1) < earlier.position) {
            covered.put(earlier.block, earlier.position);
            Channel semaphore = new Channel(Channel.Kind.SEMAPHORE, op.rank, op.rank, semaphores++);
            acquired.computeIfAbsent(op, _ -> new ArrayList<>()).add(semaphore);
            released.computeIfAbsent(earlier, _ -> new ArrayList<>()).add(semaphore);
          }
        }
      }
    }
    return new OrderedRank(
        trace.blocks().stream().map(block -> order(block, acquired, released)).toList(),
        semaphores);
  }

  private static List<Op> order(
      List<Op> block, Map<Op, List<Channel>> acquired, Map<Op, List<Channel>> released) {
    SyncedBlock synced = new SyncedBlock();
    for (Op op : block) {
      if (acquired.containsKey(op)) {
        synced.add(op.helper(Op.Kind.ACQUIRE, acquired.get(op)));
      }
      synced.add(op);
      // Until it is flushed, the proxy may still be reading the source.
      if (op.kind == Op.Kind.TRANSFER && !op.usesPackets()) {
        synced.add(op.helper(Op.Kind.FLUSH, op.channels));
      }
      if (released.containsKey(op)) {
        synced.add(op.helper(Op.Kind.RELEASE, released.get(op)));
      }
    }
    return synced.ops();
  }
}

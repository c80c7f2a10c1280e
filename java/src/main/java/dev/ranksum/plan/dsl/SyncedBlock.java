package dev.ranksum.plan.dsl;

import dev.ranksum.plan.Channel;
import dev.ranksum.plan.Operand;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Puts a sync before an operation only if it depends on what another thread of the block did. */
final class SyncedBlock {
  /**
   * An access to a chunk. Moves of one form give chunk {@code j} of an operand to the same threads.
   */
  private record Touch(boolean byProxy, boolean packets, int j, boolean writes) {
    boolean conflictsWith(Touch other) {
      boolean sameThreads = !byProxy && !other.byProxy && packets == other.packets && j == other.j;
      return (writes || other.writes) && !sameThreads;
    }
  }

  private final List<Op> ops = new ArrayList<>();
  private final Map<Operand, Set<Touch>> touches = new HashMap<>();
  private final Set<Channel> channels = new HashSet<>();
  private boolean waited;

  List<Op> ops() {
    return ops;
  }

  void add(Op op) {
    Map<Operand, Set<Touch>> own = touchesOf(op);
    if (needsSync(op, own)) {
      ops.add(op.helper(Op.Kind.SYNC, List.of()));
      touches.clear();
      channels.clear();
      waited = false;
    }
    if (op.kind != Op.Kind.SYNC) {
      ops.add(op);
    }
    own.forEach((chunk, made) -> touches.computeIfAbsent(chunk, _ -> new HashSet<>()).addAll(made));
    channels.addAll(op.channels);
    waited |= op.kind == Op.Kind.WAIT || op.kind == Op.Kind.ACQUIRE;
  }

  private boolean needsSync(Op op, Map<Operand, Set<Touch>> own) {
    boolean reusesChannel = op.channels.stream().anyMatch(channels::contains);
    return switch (op.kind) {
      case SYNC -> waited;
      case FLUSH -> false;
      case WAIT, ACQUIRE -> reusesChannel;
      case SIGNAL, RELEASE, TRANSFER_AND_SIGNAL -> reusesChannel || waited || !touches.isEmpty();
      case MOVE, TRANSFER, RELAY -> reusesChannel || waited || conflicts(own);
    };
  }

  private boolean conflicts(Map<Operand, Set<Touch>> own) {
    for (Map.Entry<Operand, Set<Touch>> chunk : own.entrySet()) {
      for (Touch earlier : touches.getOrDefault(chunk.getKey(), Set.of())) {
        if (chunk.getValue().stream().anyMatch(earlier::conflictsWith)) {
          return true;
        }
      }
    }
    return false;
  }

  private static Map<Operand, Set<Touch>> touchesOf(Op op) {
    Map<Operand, Set<Touch>> own = new HashMap<>();
    for (boolean writes : new boolean[] {false, true}) {
      for (Operand operand : writes ? op.destinations : op.sources) {
        for (int j = 0; j < op.size; j++) {
          own.computeIfAbsent(operand.plus(j), _ -> new HashSet<>(2))
              .add(new Touch(op.kind != Op.Kind.MOVE, op.usesPackets(), j, writes));
        }
      }
    }
    return own;
  }
}

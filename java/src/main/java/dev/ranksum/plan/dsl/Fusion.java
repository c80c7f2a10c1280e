package dev.ranksum.plan.dsl;

import dev.ranksum.plan.Operand;
import java.util.Collections;
import java.util.stream.Stream;

/** Joins a statement to the operation before it in its block, where one operation does both. */
final class Fusion {
  /** What MSCCL++'s executor takes in one signal or wait. */
  private static final int MOST_CHANNELS = 8;

  private Fusion() {}

  /** Whether {@code last} now does the work of {@code next} too. */
  static boolean absorb(Op last, Op next) {
    // Fusing must not make any block wait for more than it did, or it could close a cycle.
    if (last.isAwaited || !last.awaited.containsAll(next.awaited)) {
      return false;
    }
    return switch (next.kind) {
      case MOVE ->
          usesResult(last, next)
              && (next.sources.size() > 1 ? addTerm(last, next) : addSend(last, next));
      case SIGNAL -> signalAfterTransfer(last, next) || addChannel(last, next);
      case WAIT -> addChannel(last, next);
      default -> false;
    };
  }

  private static boolean usesResult(Op last, Op next) {
    if (last.kind != Op.Kind.MOVE || last.size != next.size) {
      return false;
    }
    Operand result = last.destinations.getFirst();
    return isLocalData(last, result)
        && isLocalData(last, last.sources.getFirst())
        && result.equals(next.sources.getFirst());
  }

  private static boolean isLocalData(Op op, Operand operand) {
    return !op.isRemote(operand) && !operand.packets();
  }

  /** The terms after the first are all local data, all remote data or all packets. */
  private static boolean addTerm(Op last, Op next) {
    Operand term = next.sources.getLast();
    Operand other = last.sources.getLast();
    boolean alike =
        last.sources.size() == 1
            || (other.packets() == term.packets() && last.isRemote(other) == last.isRemote(term));
    if (!alike
        || last.destinations.size() > 1
        || overlap(term, last.destinations.getFirst(), last.size)) {
      return false;
    }
    last.sources.add(term);
    return true;
  }

  /** A reduction can send its sum in the form of its terms, and keep one copy as packets. */
  private static boolean addSend(Op last, Op next) {
    Operand to = next.destinations.getFirst();
    boolean possible =
        last.sources.size() > 1
            && to.packets() == last.usesPackets()
            && (last.isRemote(to) || (to.packets() && !last.packsLocally()));
    if (!possible
        || Stream.concat(last.sources.stream(), last.destinations.stream())
            .anyMatch(used -> overlap(used, to, last.size) && (to.packets() || !used.equals(to)))) {
      return false;
    }
    last.destinations.add(last.isRemote(to) ? last.destinations.size() : 1, to);
    return true;
  }

  private static boolean signalAfterTransfer(Op last, Op next) {
    if (last.kind != Op.Kind.TRANSFER
        || last.usesPackets()
        || !last.channels.equals(next.channels)) {
      return false;
    }
    last.kind = Op.Kind.TRANSFER_AND_SIGNAL;
    return true;
  }

  private static boolean addChannel(Op last, Op next) {
    return last.kind == next.kind
        && last.channels.size() < MOST_CHANNELS
        && last.channels.getFirst().kind() == next.channels.getFirst().kind()
        && Collections.disjoint(last.channels, next.channels)
        && last.channels.addAll(next.channels);
  }

  private static boolean overlap(Operand one, Operand other, int size) {
    return one.rank() == other.rank()
        && one.area() == other.area()
        && Math.abs(one.index() - other.index()) < size;
  }
}

package dev.ranksum.collective.nccl;

import dev.ranksum.call.Call;
import dev.ranksum.call.Collective;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * Remembers which kinds of call a library has accepted, so that a similar call need not be tried
 * first. Calls are similar if they agree in what libraries refuse calls for: collective, root,
 * type, operation, rough size, divisibility, alignment, placement and grouping.
 */
final class AcceptedCalls {
  /** One call's arguments. */
  record Arguments(Call call, long input, long output) {
    long count() {
      return call.count();
    }
  }

  private record Arithmetic(Collective collective, ElementType type, ReduceOp op) {}

  /** The part of a call that is the same on every rank. */
  private record Message(
      Arithmetic arithmetic, long magnitude, long divisor, boolean sharesEvenly, int root) {}

  private record Kind(Message message, boolean aligned, boolean inPlace, boolean grouped) {}

  private final int rank;
  private final int ranks;
  private final Map<Arithmetic, Long> longest = new HashMap<>();
  private final Set<Arithmetic> choosy = new HashSet<>();
  private final Set<Message> messages = new HashSet<>();
  private final Set<Kind> kinds = new HashSet<>();

  AcceptedCalls(int rank, int ranks) {
    this.rank = rank;
    this.ranks = ranks;
  }

  /**
   * Whether to try this call out before queueing it: it is longer than any accepted so far, or it
   * is new and either empty or of a type and operation that were refused before. Nobody judges a
   * trial, so other new calls get none. All ranks get the same answer.
   */
  boolean isDoubtful(Arguments call) {
    boolean mayMind = call.count() == 0 || choosy.contains(arithmetic(call));
    return !isWithinLongest(call) || (mayMind && !messages.contains(message(call)));
  }

  void addRefusal(Arguments call) {
    choosy.add(arithmetic(call));
  }

  boolean has(Arguments call, boolean grouped) {
    return kinds.contains(kind(call, grouped)) && isWithinLongest(call);
  }

  void addMessage(Arguments call) {
    messages.add(message(call));
    longest.merge(arithmetic(call), call.count(), Math::max);
  }

  void add(Arguments call, boolean grouped) {
    addMessage(call);
    kinds.add(kind(call, grouped));
  }

  private boolean isWithinLongest(Arguments call) {
    return call.count() <= longest.getOrDefault(arithmetic(call), -1L);
  }

  private static Arithmetic arithmetic(Arguments call) {
    return new Arithmetic(call.call.collective(), call.call.type(), call.call.op());
  }

  private Message message(Arguments call) {
    long count = call.count();
    return new Message(
        arithmetic(call),
        Long.highestOneBit(count),
        Long.lowestOneBit(count | 16),
        count % ranks == 0,
        call.call.root());
  }

  private Kind kind(Arguments call, boolean grouped) {
    return new Kind(
        message(call),
        (call.input() | call.output()) % 16 == 0,
        call.call.isInPlace(call.input, call.output, rank),
        grouped);
  }
}

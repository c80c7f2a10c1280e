package dev.ranksum.collective.nccl;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** The calls that a library has taken, by all that it is likely to refuse one for. */
final class Accepted {
  /** One call's arguments. */
  record Call(long input, long output, long count, ElementType type, ReduceOp op) {}

  private record Arithmetic(ElementType type, ReduceOp op) {}

  /** The part of a call that is the same on every rank. */
  private record Message(
      Arithmetic arithmetic, long magnitude, long divisor, boolean sharesEvenly) {}

  private record Kind(Message message, boolean aligned, boolean inPlace, boolean grouped) {}

  private final int ranks;
  private final Map<Arithmetic, Long> longest = new HashMap<>();
  private final Set<Arithmetic> choosy = new HashSet<>();
  private final Set<Message> messages = new HashSet<>();
  private final Set<Kind> kinds = new HashSet<>();

  Accepted(int ranks) {
    this.ranks = ranks;
  }

  /**
   * Whether there is cause to think that it would refuse this type, operation or count. Finding out
   * takes a call that nobody judges, so novelty alone is no cause. All ranks get the same answer.
   */
  boolean isDoubtful(Call call) {
    boolean mayMind = call.count() == 0 || choosy.contains(arithmetic(call));
    return !isWithinLongest(call) || (mayMind && !messages.contains(message(call)));
  }

  void addRefusal(Call call) {
    choosy.add(arithmetic(call));
  }

  boolean has(Call call, boolean grouped) {
    return kinds.contains(kind(call, grouped)) && isWithinLongest(call);
  }

  void addMessage(Call call) {
    messages.add(message(call));
    longest.merge(arithmetic(call), call.count(), Math::max);
  }

  void add(Call call, boolean grouped) {
    addMessage(call);
    kinds.add(kind(call, grouped));
  }

  private boolean isWithinLongest(Call call) {
    return call.count() <= longest.getOrDefault(arithmetic(call), -1L);
  }

  private static Arithmetic arithmetic(Call call) {
    return new Arithmetic(call.type(), call.op());
  }

  private Message message(Call call) {
    long count = call.count();
    return new Message(
        arithmetic(call),
        Long.highestOneBit(count),
        Long.lowestOneBit(count | 16),
        count % ranks == 0);
  }

  private Kind kind(Call call, boolean grouped) {
    return new Kind(
        message(call),
        (call.input() | call.output()) % 16 == 0,
        call.input() == call.output(),
        grouped);
  }
}

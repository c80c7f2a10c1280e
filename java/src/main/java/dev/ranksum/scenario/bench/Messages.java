package dev.ranksum.scenario.bench;

import dev.ranksum.call.Call;
import dev.ranksum.call.Collective;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.oracle.Placement;
import dev.ranksum.scenario.timing.Contender;
import dev.ranksum.scenario.timing.TimedCall;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What {@code bench} calls, and in which memory.
 *
 * @param everyCollective whether {@code all} chose them, so that a back end may lack some
 * @param mulsum whether a pre-multiplied sum follows {@code ops}
 * @param roots empty for every rank
 * @param named whether the user named the types and operations, so that a refusal is an error
 * @param registrations each kind of buffer to time
 * @param unalign how many elements past an aligned address the buffers start
 * @param checks 0 to judge nothing; else the fewest passes to judge
 */
public record Messages(
    List<Collective> collectives,
    boolean everyCollective,
    List<ElementType> types,
    List<ReduceOp> ops,
    boolean mulsum,
    List<Integer> roots,
    boolean named,
    List<Registration> registrations,
    int unalign,
    int checks) {

  /** An empty call for each type, operation and root, in nccl-tests' order. */
  List<TimedCall> calls(Collective collective, RankGroups groups) {
    int ranks = groups.own().size();
    List<Integer> from =
        roots.isEmpty() ? IntStream.range(0, groups.smallest()).boxed().toList() : roots;
    Set<TimedCall> calls = new LinkedHashSet<>();
    for (ElementType type : types) {
      for (int op = 0; op < ops.size() + (mulsum ? 1 : 0); op++) {
        boolean last = op == ops.size();
        for (int root : from) {
          Call call = new Call(collective, type, last ? ReduceOp.SUM : ops.get(op), 0, root);
          call.requireRootWithin(groups.smallest());
          if (collective.isDefinedFor(type, call.op())) {
            calls.add(new TimedCall(call, last && collective.reduces(), ranks));
          }
        }
      }
    }
    if (calls.isEmpty() && !everyCollective) {
      throw RanksumException.badInput(
          collective.label() + " is not defined for these types and operations");
    }
    return List.copyOf(calls);
  }

  Placement placement(boolean inPlace) {
    // Past the oracle's largest offset, the same place within a run of that many elements.
    int offset = unalign == 0 ? 0 : (unalign - 1) % Placement.LARGEST_OFFSET + 1;
    return new Placement(inPlace, offset, offset);
  }

  int bufferSets(List<Contender> contenders) {
    return registrations.stream().mapToInt(each -> each.bufferSets(contenders)).sum();
  }

  /** The options that repeat one case. */
  List<String> arguments(String backend, TimedCall each, Registration registration) {
    return List.of(
        "bench",
        "--backend=" + backend,
        "--collective=" + each.collective().id(),
        "--root=" + each.call().root(),
        "--datatype=" + each.call().type().label(),
        "--op=" + (each.preMultiplied() ? each.op() : each.call().op().label()),
        "--local_register=" + registration.flag(),
        "--unalign=" + unalign,
        "--check=" + checks);
  }

  /** What sets a case apart from nccl-tests' default, for its name. */
  List<String> traits(Registration registration) {
    return Stream.of(registration.trait(), unalign == 0 ? "" : "offset " + unalign)
        .filter(trait -> !trait.isEmpty())
        .toList();
  }
}

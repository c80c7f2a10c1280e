package dev.ranksum.scenario.sweep.matrix;

import dev.ranksum.call.Call;
import dev.ranksum.call.Collective;
import dev.ranksum.collective.Contract;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.oracle.Pattern;
import dev.ranksum.oracle.Placement;
import dev.ranksum.scenario.sweep.cases.Axis;
import dev.ranksum.scenario.sweep.cases.Case;
import dev.ranksum.scenario.sweep.cases.MemorySource;
import dev.ranksum.scenario.sweep.cases.Places;
import java.util.List;
import java.util.stream.Stream;

/**
 * What cases may be built from: one way to make the communicator, and the calls that it takes.
 *
 * @param setup has the algorithm, and the memory that the algorithm needs
 * @param reductions what the back end is known to take, the most used first; never empty
 * @param contract what it declares, narrowed by what probing found
 */
record CaseSpace(Case setup, List<Reduction> reductions, int ranks, Contract contract) {
  /** Aligned and not, in place and not. Their number is prime, so they suit lists of any length. */
  static final List<Placement> PLACES =
      List.of(Places.OUT, Places.IN, Places.out(1, 0), Places.in(1), Places.out(2, 3));

  /** A type with an operation. */
  record Reduction(ElementType type, ReduceOp op) {}

  /** The most used reduction: float sum, unless that is refused or not selected. */
  Case main() {
    return of(reductions.getFirst());
  }

  Case of(Reduction reduction) {
    return setup.reducing(reduction.type(), reduction.op());
  }

  List<Case> eachReduction() {
    return reductions.stream().map(this::of).toList();
  }

  /** Each type with its most used operation. */
  List<Case> eachType() {
    return reductions.stream()
        .map(Reduction::type)
        .distinct()
        .map(type -> setup.reducing(type, ops(type).getFirst()))
        .toList();
  }

  /** Type changes from call to call. */
  Case mixedTypes() {
    return mixed(List.of(reductions.getFirst().op()));
  }

  /** Type and operation change from call to call. */
  Case mixed() {
    return mixed(ops(reductions.getFirst().type()));
  }

  private Case mixed(List<ReduceOp> ops) {
    List<ElementType> types =
        reductions.stream()
            .map(Reduction::type)
            .distinct()
            .filter(type -> ops(type).containsAll(ops))
            .toList();
    return setup.with(Axis.TYPE, types).with(Axis.OP, ops);
  }

  Collective collective() {
    return setup.get(Axis.COLLECTIVE).getFirst();
  }

  /** Whether buffers need not be the communicator's. */
  boolean takesAnyMemory() {
    return setup.get(Axis.MEMORY) != MemorySource.COMMUNICATOR;
  }

  CaseSpace with(Case other) {
    return new CaseSpace(other, reductions, ranks, contract);
  }

  CaseSpace only(Case reducing) {
    Reduction one = new Reduction(type(reducing), reducing.get(Axis.OP).getFirst());
    return new CaseSpace(setup, List.of(one), ranks, contract);
  }

  static ElementType type(Case reducing) {
    return reducing.get(Axis.TYPE).getFirst();
  }

  /** The case with every pattern that has something of its own to try. */
  static Case everyPattern(Case reducing) {
    Call call = reducing.shape(0).workload().call();
    return reducing.with(
        Axis.PATTERN,
        Stream.of(Pattern.EXACT, Pattern.INEXACT, Pattern.SPECIAL, Pattern.RAMP)
            .filter(pattern -> pattern.appliesTo(call))
            .toList());
  }

  private List<ReduceOp> ops(ElementType type) {
    return reductions.stream().filter(r -> r.type() == type).map(Reduction::op).toList();
  }
}

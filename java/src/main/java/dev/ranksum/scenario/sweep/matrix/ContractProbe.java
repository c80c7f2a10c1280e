package dev.ranksum.scenario.sweep.matrix;

import static dev.ranksum.scenario.sweep.cases.Places.IN;
import static dev.ranksum.scenario.sweep.cases.Places.OUT;

import dev.ranksum.collective.Contract;
import dev.ranksum.collective.Contract.Usage;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.data.Sizes;
import dev.ranksum.oracle.GuardedBuffers;
import dev.ranksum.oracle.Placement;
import dev.ranksum.scenario.sweep.cases.Axis;
import dev.ranksum.scenario.sweep.cases.Case;
import dev.ranksum.scenario.sweep.cases.Kind;
import dev.ranksum.scenario.sweep.cases.Places;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.LongStream;

/**
 * Learns what a back end takes by asking all ranks the same questions. Each is a case of one call,
 * checked and recorded like any other, and drawn inside what is known so far.
 */
final class ContractProbe {
  private static final long USUAL_BYTES = 4 * Sizes.KIB;
  private static final int BISECTIONS = 8;

  private final Target target;
  private final Map<Case, Boolean> answers = new HashMap<>();
  private Contract known;
  private Case usual;

  ContractProbe(Target target, Contract declared, Case setup) {
    this.target = target;
    known = declared;
    usual = setup.as(Kind.PROBE);
  }

  /** The bytes of the usual question. */
  static long leastRoom(Case setup, int ranks) {
    return USUAL_BYTES * (ranks / Integer.lowestOneBit(ranks)) * setup.mostParts(ranks);
  }

  Contract known() {
    return known;
  }

  /** Whether it takes a call that is as ordinary as can be, on which later questions then vary. */
  boolean takesUsual(ElementType type, ReduceOp op) {
    usual = usual.reducing(type, op).counts(USUAL_BYTES / type.bytes() * oddPartOfRanks());
    if (takes(usual.places(OUT))) {
      usual = usual.places(OUT);
      return true;
    }
    usual = usual.places(IN);
    return takes(usual);
  }

  /** Multiples, alignment and ways of calling. */
  void learnShapes() {
    usual = fitted(usual).orElseThrow();
    if (usual.get(Axis.PLACE).getFirst().inPlace()) {
      known = known.without(Usage.OUT_OF_PLACE);
    }
    int element = usual.widestElement();
    long count = usual.get(Axis.COUNT).getFirst();
    long multiple =
        LongStream.iterate(1, step -> step < count, step -> 2 * step)
            .flatMap(step -> LongStream.of(step, step * oddPartOfRanks()))
            .sorted()
            .filter(step -> step < count && takes(usual.counts(count - step)))
            .findFirst()
            .orElse(count);
    int aligned = 1;
    while (aligned <= Placement.LARGEST_OFFSET && !takesOffset(aligned)) {
      aligned *= 2;
    }
    long alignment =
        aligned > Placement.LARGEST_OFFSET ? GuardedBuffers.GUARD_BYTES : (long) aligned * element;
    known =
        known.within(
            multiple == 1 ? 1 : multiple * element,
            aligned == 1 ? 1 : alignment,
            Long.MAX_VALUE,
            Set.of());
    ask(Usage.IN_PLACE, usual.places(IN));
    ask(Usage.EMPTY, usual.counts(0));
    ask(Usage.GROUPS, usual.with(Axis.GROUP, true));
    ask(Usage.GRAPHS, usual.replays(1));
  }

  /** The largest size, if that is below {@code longest}, a case of one long call. */
  void learnSize(Case longest) {
    if (takes(longest)) {
      return;
    }
    long good = usual.get(Axis.COUNT).getFirst();
    long bad = longest.get(Axis.COUNT).getFirst();
    for (long next = 2 * Long.highestOneBit(good); next < bad; next *= 2) {
      good = takes(usual.counts(next)) ? next : good;
      bad = good == next ? bad : next;
    }
    // Most limits are a power of two, which the first step settles.
    for (int i = 0; i < BISECTIONS && bad - good > 1; i++) {
      long next = i == 0 ? good + 1 : (good + bad) / 2;
      good = takes(usual.counts(next)) ? next : good;
      bad = good == next ? bad : next;
    }
    long count = fitted(usual.counts(good)).orElseThrow().get(Axis.COUNT).getFirst();
    known =
        known.within(
            1, 1, count * usual.widestElement() * usual.mostParts(target.ranks()), Set.of());
  }

  private boolean takesOffset(int offset) {
    return takes(usual.places(Places.out(offset, 0))) && takes(usual.places(Places.out(0, offset)));
  }

  private void ask(Usage usage, Case question) {
    if (!takes(question)) {
      known = known.without(usage);
    }
  }

  private boolean takes(Case question) {
    return fitted(question)
        .filter(
            one -> answers.computeIfAbsent(one, _ -> !target.run("probes", List.of(one)).isEmpty()))
        .isPresent();
  }

  private Optional<Case> fitted(Case question) {
    return new ContractFit(known, target.ranks()).apply(question);
  }

  private long oddPartOfRanks() {
    return target.ranks() / Integer.lowestOneBit(target.ranks());
  }
}

package dev.ranksum.scenario.sweep.matrix;

import dev.ranksum.call.Collective;
import dev.ranksum.collective.Contract;
import dev.ranksum.collective.Contract.Usage;
import dev.ranksum.data.Sizes;
import dev.ranksum.oracle.Placement;
import dev.ranksum.scenario.sweep.cases.Axis;
import dev.ranksum.scenario.sweep.cases.Case;
import dev.ranksum.scenario.sweep.cases.Places;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.IntUnaryOperator;

/** Moves a case inside what a back end takes, with as many calls as it had. */
record ContractFit(Contract contract, int ranks) {
  /** Nothing if the case is there for a way of calling that is excluded. */
  Optional<Case> apply(Case listed) {
    return usage(listed)
        .map(one -> one.with(Axis.COUNT, counts(one)).with(Axis.PLACE, places(one)));
  }

  /** Only the ways of calling change. */
  Optional<Case> usage(Case listed) {
    boolean pointless =
        switch (listed.kind()) {
          case GROUP -> !contract.takes(Usage.GROUPS);
          case GRAPH -> !contract.takes(Usage.GRAPHS);
          case STREAMS -> !contract.takes(Usage.STREAMS);
          case SUBSETS -> !contract.takes(Usage.SUBSETS);
          default -> false;
        };
    Case fitted = contract.takes(Usage.GROUPS) ? listed : listed.without(Axis.GROUP);
    if (fitted.isGraph() && !contract.takes(Usage.GRAPHS)) {
      int calls = (int) fitted.callsPerReplay() * fitted.get(Axis.REPLAYS);
      fitted = fitted.without(Axis.REPLAYS).without(Axis.EAGER).calls(calls);
    }
    if (fitted.isGraph() && !contract.takes(Usage.GRAPH_MIXING)) {
      fitted = fitted.without(Axis.EAGER).without(Axis.STREAMS);
    }
    fitted = contract.takes(Usage.STREAMS) ? fitted : fitted.without(Axis.STREAMS);
    fitted = contract.alignment() > fitted.narrowestElement() ? fitted.without(Axis.SKEW) : fitted;
    return pointless ? Optional.empty() : Optional.of(fitted);
  }

  private List<Long> counts(Case listed) {
    long multiple = contract.multipleOf();
    long step = multiple / Math.min(Long.lowestOneBit(multiple), listed.narrowestElement());
    long most =
        contract.maxBytes() / listed.widestElement() / listed.mostParts(ranks) / step * step;
    long least = contract.takes(Usage.EMPTY) ? 0 : step;
    List<Long> counts = listed.get(Axis.COUNT);
    List<Long> fitted = new ArrayList<>();
    for (int i = 0; i < counts.size(); i++) {
      // Neighbours stay neighbours, where rounding would make them equal.
      boolean follows = i > 0 && counts.get(i) == counts.get(i - 1) + 1;
      long count = follows ? fitted.getLast() + step : Sizes.roundUp(counts.get(i), step);
      fitted.add(Math.max(least, Math.min(count, most)));
    }
    return List.copyOf(fitted);
  }

  private List<Placement> places(Case listed) {
    int step = (int) Math.max(1, contract.alignment() / listed.narrowestElement());
    IntUnaryOperator align =
        offset ->
            offset % step == 0 ? offset : offset % (Placement.LARGEST_OFFSET / step + 1) * step;
    boolean mayShare =
        contract.takes(Usage.IN_PLACE)
            && listed.get(Axis.COLLECTIVE).stream().anyMatch(Collective::worksInPlace);
    return listed.get(Axis.PLACE).stream()
        .map(
            place ->
                mayShare && (place.inPlace() || !contract.takes(Usage.OUT_OF_PLACE))
                    ? Places.in(align.applyAsInt(place.inputOffset()))
                    : Places.out(
                        align.applyAsInt(place.inputOffset()),
                        align.applyAsInt(place.outputOffset())))
        .toList();
  }
}

package dev.ranksum.scenario.check;

import dev.ranksum.call.Collective;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.oracle.Placement;
import java.util.List;

/**
 * What {@code check} runs.
 *
 * @param roots empty for every rank
 * @param splitsCount whether the count is that of a whole buffer, and not of a rank's part
 * @param askedByName whether a back end's refusal is an error; it is not after "all"
 */
public record CheckOptions(
    List<Collective> collectives,
    List<Integer> roots,
    List<ElementType> types,
    List<ReduceOp> ops,
    long count,
    boolean splitsCount,
    boolean inPlace,
    boolean askedByName,
    boolean timeJudging) {
  Placement placement() {
    return inPlace ? Placement.IN_PLACE : Placement.OUT_OF_PLACE;
  }
}

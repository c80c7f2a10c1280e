package dev.ranksum.plan.verify;

import static dev.ranksum.plan.verify.PlanDefect.Kind.UNWRITTEN;
import static dev.ranksum.plan.verify.PlanDefect.Kind.WRONG_RESULT;

import dev.ranksum.data.RankList;
import dev.ranksum.plan.Area;
import dev.ranksum.plan.Operand;
import dev.ranksum.plan.Plan;
import dev.ranksum.plan.PlanCollective;
import dev.ranksum.plan.Site;
import dev.ranksum.plan.Step;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Works out what each cell holds. With no race, one schedule gives the values of all. */
final class CellValues {

  /**
   * The sum of one chunk of the message over some ranks.
   *
   * @param grouping a hash of the order of the additions
   * @param summedAt the step that made it, or null for a rank's own input
   * @param flaw what that step did wrong, if anything; no later step can mend it
   */
  private record Sum(
      int chunk, BitSet ranks, long grouping, @Nullable Site summedAt, @Nullable String flaw) {}

  private final Plan plan;
  private final CellNumbering cells;
  private final Lane lane;
  private final DataFlow flow;
  private final @Nullable Sum[] sums;
  private final @Nullable Site[] writers;
  private final List<BitSet> alone = new ArrayList<>();

  CellValues(Plan plan, CellNumbering cells, Lane lane, DataFlow flow) {
    this.plan = plan;
    this.cells = cells;
    this.lane = lane;
    this.flow = flow;
    sums = new Sum[cells.count()];
    writers = new Site[cells.count()];
    for (int rank = 0; rank < plan.ranks().size(); rank++) {
      alone.add(new BitSet());
      alone.getLast().set(rank);
    }
  }

  /** Requires the right result, and tells whether every rank also adds in the same order. */
  boolean check(Schedule schedule) {
    for (Schedule.Event event : schedule.events()) {
      Task task = event.task();
      if (task.step() instanceof Step.Data step
          && (step instanceof Step.Move || event.phase() == Schedule.Phase.SERVE)) {
        for (int j = 0; j < step.size(); j++) {
          if (lane.isIn(task, j)) {
            apply(step, j);
          }
        }
      }
    }
    boolean sameOrder = true;
    for (int index = 0; index < plan.chunksIn(plan.result()); index++) {
      Map<Integer, Long> groupings = new HashMap<>();
      for (int rank = 0; rank < plan.ranks().size(); rank++) {
        Operand chunk = new Operand(rank, plan.result(), index, false);
        if (plan.isResult(chunk)) {
          long grouping = result(chunk).grouping();
          sameOrder &= groupings.computeIfAbsent(plan.placeOf(chunk), _ -> grouping) == grouping;
        }
      }
    }
    return sameOrder;
  }

  private void apply(Step.Data step, int j) {
    // MSCCL++ adds the plain operand of a packet reduction last, and of any other first.
    int count = step.sources().size();
    int first = step.sources().getLast().packets() ? 1 % count : 0;
    Sum total = read(step, first, j);
    for (int k = 1; k < count; k++) {
      total = add(total, read(step, (first + k) % count, j), step.site());
    }
    if (count > 1) {
      flow.noteSum(step, total.ranks().cardinality() == plan.ranks().size());
    }
    for (Operand destination : step.destinations()) {
      sums[cells.of(destination) + j] = total;
      writers[cells.of(destination) + j] = step.site();
      Operand chunk = destination.plus(j);
      if (chunk.area() == Area.INPUT) {
        flow.noteInputWritten();
      }
      // In place, a reduce-scatter must leave the other ranks' parts of its input alone.
      boolean spoilsInput = plan.settings().inPlace() && !plan.isResult(chunk);
      if (chunk.area() != Area.SCRATCH && (plan.placeOf(chunk) != total.chunk() || spoilsInput)) {
        flow.noteIrregularity();
      }
    }
  }

  private Sum read(Step.Data step, int source, int j) {
    Operand chunk = step.sources().get(source).plus(j);
    Sum sum = held(chunk);
    if (sum == null) {
      throw UNWRITTEN.because(
          "%s reads %s, which nothing has written in this launch", step.site(), chunk);
    }
    flow.noteRead(step, source, writers[cells.of(chunk)] == null, sum.ranks().nextSetBit(0));
    return sum;
  }

  private @Nullable Sum held(Operand chunk) {
    Sum sum = sums[cells.of(chunk)];
    return sum == null && plan.isInput(chunk)
        ? new Sum(plan.placeOf(chunk), alone.get(chunk.rank()), mix(chunk.rank() + 1L), null, null)
        : sum;
  }

  private static Sum add(Sum a, Sum b, Site site) {
    if (a.flaw() != null || b.flaw() != null) {
      return a.flaw() != null ? a : b;
    }
    BitSet ranks = (BitSet) a.ranks().clone();
    String flaw = null;
    if (a.chunk() != b.chunk()) {
      flaw = " adds data of chunk " + b.chunk() + " to data of chunk " + a.chunk();
    } else if (ranks.intersects(b.ranks())) {
      ranks.and(b.ranks());
      flaw = " counts the contribution of " + named(ranks) + " twice";
    }
    ranks.or(b.ranks());
    return new Sum(a.chunk(), ranks, mix(a.grouping() + b.grouping()), site, flaw);
  }

  private Sum result(Operand chunk) {
    Sum sum = held(chunk);
    Site writer = writers[cells.of(chunk)];
    if (sum == null) {
      throw WRONG_RESULT.because("no step writes %s", chunk);
    }
    Site summedAt = sum.summedAt();
    if (sum.flaw() != null && summedAt != null) {
      throw WRONG_RESULT.because("%s%s, and that sum ends up in %s", summedAt, sum.flaw(), chunk);
    }
    if (sum.chunk() != plan.placeOf(chunk) && writer != null) {
      throw WRONG_RESULT.because("%s leaves data of chunk %s in %s", writer, sum.chunk(), chunk);
    }
    // Only one rank has a chunk of an all-gather, so the right chunk comes from the right rank.
    if (plan.settings().collective() == PlanCollective.ALL_GATHER) {
      return sum;
    }
    if (sum.ranks().cardinality() < plan.ranks().size()) {
      BitSet missing = (BitSet) sum.ranks().clone();
      missing.flip(0, plan.ranks().size());
      Object blamed = summedAt != null ? summedAt : writer != null ? writer : "no step";
      throw WRONG_RESULT.because(
          "%s ends without the contribution of %s; %s%s",
          chunk, named(missing), blamed, summedAt != null ? " makes its sum" : " writes it");
    }
    if (writer == null) {
      flow.noteIrregularity();
    }
    return sum;
  }

  private static String named(BitSet ranks) {
    return RankList.of(ranks.stream().boxed().toList());
  }

  private static long mix(long value) {
    long spread = value * 0x9e3779b97f4a7c15L;
    return (spread ^ (spread >>> 29)) * 0xbf58476d1ce4e5b9L;
  }
}

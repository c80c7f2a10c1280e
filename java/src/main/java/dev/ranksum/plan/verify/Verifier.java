package dev.ranksum.plan.verify;

import dev.ranksum.plan.Channel;
import dev.ranksum.plan.Plan;
import dev.ranksum.plan.Site;
import dev.ranksum.plan.Step;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;

/**
 * Judges a plan for every interleaving. It runs one schedule, and shows that all others are the
 * same: each wait meets the same signal, and accesses that conflict are ordered.
 */
public final class Verifier {
  private final Plan plan;
  private final CellNumbering cells;
  private final WorkLimit budget = new WorkLimit();
  private final Set<String> warnings;

  private Verifier(Plan plan) {
    this.plan = plan;
    cells = new CellNumbering(plan);
    warnings = new LinkedHashSet<>(plan.warnings());
  }

  /** Throws only if the plan is past the verifier's limits. */
  public static PlanVerdict verify(Plan plan) {
    try {
      return new Verifier(plan).prove();
    } catch (Refutation refutation) {
      return new PlanVerdict.Refuted(refutation.finding());
    }
  }

  private PlanVerdict prove() {
    OperandRules.check(plan, cells);
    DataFlow flow = new DataFlow();
    Schedule schedule = prove(UnrolledPlan.ofOneRound(plan, budget), flow);
    SortedSet<Long> sizes = UnrolledPlan.pipelineSizes(plan);
    for (long units : sizes) {
      try {
        Schedule _ = prove(UnrolledPlan.ofChunkSize(plan, units, budget), new DataFlow());
      } catch (Refutation refutation) {
        throw atSize(refutation, units);
      }
    }
    if (!sizes.isEmpty()) {
      warnings.add(
          "pipelines are proved for up to %d rounds, and not for scratch that wraps round under reuse_resources"
              .formatted(UnrolledPlan.roundsToProve(plan)));
    }
    if (flow.writesInput() && !plan.settings().inPlace()) {
      warnings.add("the plan is not in place, yet it overwrites its input");
    }
    return new PlanVerdict.Proved(List.copyOf(warnings), flow, schedule.waves());
  }

  private Schedule prove(UnrolledPlan unrolled, DataFlow flow) {
    Contention contention = new Contention();
    while (true) {
      int known = contention.size();
      Schedule schedule = schedule(unrolled, contention);
      for (int i = 0; i < unrolled.lanes().size() && contention.size() == known; i++) {
        Lane lane = unrolled.lanes().get(i);
        try {
          proveLane(unrolled, lane, schedule, contention, flow);
        } catch (Refutation refutation) {
          throw lane.chunkUnits() > 1 ? atSize(refutation, lane.chunkUnits()) : refutation;
        }
      }
      if (contention.size() == known) {
        return schedule;
      }
    }
  }

  private Schedule schedule(UnrolledPlan unrolled, Contention contention) {
    budget.spend(
        unrolled.lanes().size()
            * unrolled.blocks().stream().flatMap(List::stream).mapToLong(Verifier::weight).sum());
    try {
      return new Scheduler(plan, cells, unrolled, contention.waits.keySet()).run();
    } catch (Refutation refutation) {
      if (contention.waits.isEmpty()) {
        throw refutation;
      }
      Map.Entry<Channel, List<Site>> rivals = contention.waits.entrySet().iterator().next();
      throw PlanDefect.Kind.RACE.because(
          "%s and %s wait on %s in no fixed order, so either can take the other's signal",
          rivals.getValue().getFirst(), rivals.getValue().getLast(), rivals.getKey());
    }
  }

  private static long weight(Task task) {
    return task.step() instanceof Step.Data data ? 10L * data.size() * data.operands().size() : 50;
  }

  /** Stops short if it finds more contention, since the order that it built is then too strong. */
  private void proveLane(
      UnrolledPlan unrolled, Lane lane, Schedule schedule, Contention contention, DataFlow flow) {
    int known = contention.size();
    HappensBefore order = new HappensBefore(budget);
    SignalPairing counters = new SignalPairing(plan, schedule, contention, order, budget);
    Accesses accesses =
        new Tracer(cells, unrolled.blocks().size(), lane, order, counters).trace(schedule);
    budget.spend(10L * cells.count());
    if (contention.size() > known) {
      return;
    }
    Races races = new Races(plan, cells, order, accesses);
    races.checkOneLaunch();
    if (!new CellValues(plan, cells, lane, flow).check(schedule)) {
      warnings.add(
          "ranks add in different orders, so their floating-point results can differ in the last bits");
    }
    races.checkNextLaunch();
  }

  private Refutation atSize(Refutation refutation, long chunkUnits) {
    PlanDefect finding = refutation.finding();
    long bytes = chunkUnits * plan.settings().alignment() * plan.chunks();
    String size = " (in a message of " + bytes + " bytes)";
    return finding.explanation().endsWith(size)
        ? refutation
        : new Refutation(
            new PlanDefect(finding.kind(), finding.explanation() + size, finding.sites()));
  }
}

package dev.ranksum.plan.verify;

import static dev.ranksum.plan.verify.PlanDefect.Kind.OUT_OF_BOUNDS;
import static dev.ranksum.plan.verify.PlanDefect.Kind.PACKET_MIX_UP;

import dev.ranksum.plan.Area;
import dev.ranksum.plan.Operand;
import dev.ranksum.plan.Plan;
import dev.ranksum.plan.Site;
import dev.ranksum.plan.Step;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The rules that need no order: operands lie in their buffers, and packets are read as packets. */
final class OperandRules {
  private final Plan plan;
  private final CellNumbering cells;
  private final @Nullable Site[] writers;

  private OperandRules(Plan plan, CellNumbering cells) {
    this.plan = plan;
    this.cells = cells;
    writers = new Site[cells.count()];
  }

  static void check(Plan plan, CellNumbering cells) {
    OperandRules rules = new OperandRules(plan, cells);
    List<Step.Data> steps =
        plan.steps().stream()
            .filter(Step.Data.class::isInstance)
            .map(Step.Data.class::cast)
            .toList();
    long accesses =
        steps.stream().mapToLong(step -> (long) step.size() * step.operands().size()).sum();
    steps.forEach(rules::checkBounds);
    WorkLimit.require(accesses, WorkLimit.MAX_ITEMS, "chunk accesses in a launch");
    steps.forEach(rules::noteWrites);
    steps.forEach(rules::checkReads);
    steps.forEach(rules::checkOverlap);
  }

  private void checkBounds(Step.Data step) {
    for (Operand operand : step.operands()) {
      boolean scratch = operand.area() == Area.SCRATCH;
      if (operand.packets() && !scratch) {
        throw PACKET_MIX_UP.because(
            "%s takes %s for packets, which only scratch can hold", step.site(), operand);
      }
      int length =
          scratch
              ? plan.ranks().get(operand.rank()).scratchChunks()
              : plan.chunksIn(operand.area());
      boolean cramped = operand.packets() && !plan.settings().lowLatency();
      if (operand.index() + step.size() > (cramped ? length / 2 : length)) {
        throw OUT_OF_BOUNDS.because(
            "%s uses %s chunks from %s, but that buffer has %s%s (%s)",
            step.site(),
            step.size(),
            operand,
            length,
            cramped ? ", and packets take twice their size unless the protocol is LL" : "",
            step.site().jsonPath());
      }
    }
  }

  private void noteWrites(Step.Data step) {
    for (Operand operand : step.destinations()) {
      for (int j = 0; j < step.size(); j++) {
        writers[cells.of(operand) + j] = step.site();
      }
    }
  }

  private void checkReads(Step.Data step) {
    for (Operand source : step.sources()) {
      for (int j = 0; source.area() == Area.SCRATCH && j < step.size(); j++) {
        Site other = writers[cells.of(source.asPackets(!source.packets())) + j];
        if (other != null && writers[cells.of(source) + j] == null) {
          throw PACKET_MIX_UP.because(
              "%s reads %s as %s, but %s writes it as %s",
              step.site(), source.plus(j), form(source.packets()), other, form(!source.packets()));
        }
      }
    }
  }

  /**
   * Packet chunk c lies on the bytes of plain chunks 2c and 2c + 1, where data could pass for a
   * flag.
   */
  private void checkOverlap(Step.Data step) {
    for (Operand to : step.destinations()) {
      for (int j = 0; to.area() == Area.SCRATCH && !to.packets() && j < step.size(); j++) {
        Operand packets = new Operand(to.rank(), Area.SCRATCH, (to.index() + j) / 2, true);
        Site other = writers[cells.of(packets)];
        if (other != null) {
          throw PACKET_MIX_UP.because(
              "%s writes plain data to %s, on the bytes where %s puts packet chunk %s"
                  + " (packets take twice their size)",
              step.site(), to.plus(j), other, packets.index());
        }
      }
    }
  }

  private static String form(boolean packets) {
    return packets ? "packets" : "plain data";
  }
}

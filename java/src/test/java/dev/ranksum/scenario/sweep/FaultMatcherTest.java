package dev.ranksum.scenario.sweep;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.oracle.Diagnosis;
import dev.ranksum.oracle.Fault;
import dev.ranksum.oracle.Pattern;
import dev.ranksum.oracle.Workload;
import java.util.List;
import org.junit.jupiter.api.Test;

class FaultMatcherTest {
  private static final Diagnosis CLAMPED = finding(Fault.NAN_DROPPED);
  private static final Diagnosis OVERRUN = finding(Fault.GUARD_OVERRUN);
  private static final Diagnosis UNEXPLAINED = finding(Fault.UNEXPLAINED);

  private static Diagnosis finding(Fault fault) {
    Workload work = new Workload(Pattern.SPECIAL, ElementType.HALF, ReduceOp.SUM, 1);
    return new Diagnosis(fault, List.of(), List.of(0), List.of(), 1, work, 0, fault.label());
  }

  @Test
  void anotherFaultOfTheLibraryIsNotTheOneBeingShrunk() {
    FaultMatcher clamped = new FaultMatcher(CLAMPED);
    assertThat(clamped.in(List.of(OVERRUN, UNEXPLAINED))).isEmpty();
    assertThat(clamped.in(List.of(OVERRUN, CLAMPED))).contains(CLAMPED);
  }

  @Test
  void anUnexplainedFaultMayTurnOutToBeOfAnyKind() {
    FaultMatcher unexplained = new FaultMatcher(UNEXPLAINED);
    assertThat(unexplained.in(List.of(OVERRUN))).contains(OVERRUN);
    assertThat(unexplained.in(List.of())).isEmpty();
  }
}

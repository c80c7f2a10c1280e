package dev.ranksum.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.data.Status;
import dev.ranksum.execute.CaseOutcome;
import dev.ranksum.oracle.ErrorSeen;
import dev.ranksum.oracle.Fault;
import dev.ranksum.oracle.Warning;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class AllowancesTest {
  @Test
  void theVerdictNamesWarningsAndTheErrorNearestItsBound() {
    Warning flushed = new Warning(Fault.SUBNORMALS_FLUSHED, "flushed");
    List<CaseResult> cases =
        List.of(
            passed("py", List.of(), Optional.of(new ErrorSeen(0.5, 4))),
            passed("py", List.of(), Optional.of(new ErrorSeen(0.25, 0.5))),
            passed("nccl", List.of(flushed, flushed), Optional.empty()),
            passed("nccl", List.of(flushed), Optional.empty()),
            passed("ll", List.of(), Optional.empty()));

    assertThat(Allowances.of(cases))
        .containsExactly(
            "py erred by 0.250 where its contract allows 0.500",
            "nccl has the warning subnormals-flushed in 2 cases");
  }

  private static CaseResult passed(
      String backend, List<Warning> warnings, Optional<ErrorSeen> error) {
    return new CaseOutcome(
            Status.PASS, 1, 4, 0, List.of(), List.of(), "", "", 0, warnings, error.orElse(null))
        .recordIn(CaseResult.of(backend), false, () -> "")
        .build();
  }
}

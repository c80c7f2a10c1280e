package dev.ranksum.scenario.compare;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Status;
import dev.ranksum.report.Samples;
import dev.ranksum.report.compare.Thresholds;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What {@code compare} says of nccl-tests' logs. The right values are model-labelled. */
class CompareLogsTest {
  private static Compare compare(String base, String next) {
    return new Compare(
        Samples.stored("nccl-tests/" + base + ".log"),
        Samples.stored("nccl-tests/" + next + ".log"),
        Thresholds.DEFAULT);
  }

  @ParameterizedTest
  @CsvSource({
    "base, log-crashed-round-then-clean-round, ERROR, remote process exited",
    "base, log-clean-round-then-cuda-failure, ERROR, system not yet initialized",
    "base, log-crashed-mid-row, ERROR, '2 same, 2 lost'",
    "base, log-init-failure, ERROR, remote process exited",
    "log-init-failure, log-init-failure, ERROR, nothing compared",
    "base, log-min-bw-failed, SLOW, NCCL_TESTS_MIN_BW",
    "base, log-wrong-half-row-then-hang, WRONG, 512 wrong elements",
    "base, log-digit-host-in-row, PASS, 4 same",
    "base, log-allreduce-then-alltoall, PASS, 4 same",
    "log-allreduce-then-alltoall, base, SLOW, '4 same, 2 lost'",
    "log-split-groups, log-split-groups, PASS, 4 same"
  })
  void givesTheVerdictAndItsCause(String base, String next, Status status, String text) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    Compare compare = compare(base, next);
    compare.print(new PrintStream(out, true, StandardCharsets.UTF_8));

    assertThat(compare.status()).isEqualTo(status);
    assertThat(out.toString(StandardCharsets.UTF_8)).contains(text);
  }

  @ParameterizedTest
  @CsvSource({
    "base, log-sendrecv-perf-mpi, no case in common",
    "base4, log-split-groups, 2 communicators of 2 ranks",
    "base4, base, Compare jobs of one size",
    "base, log-two-singletons, one-rank jobs",
    "log-init-failure, base, no passed case"
  })
  void refusesWhatIsNotComparable(String base, String next, String cause) {
    assertThatThrownBy(() -> compare(base, next))
        .isInstanceOf(RanksumException.class)
        .hasMessageContaining(cause);
  }
}

package dev.ranksum.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.data.Status;
import dev.ranksum.job.RankState.Phase;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** When a job ends and whom it blames, on a clock that the test turns. */
class JobMonitorTest {
  private static final int TIMEOUT_MILLIS = 10_000;
  private static final int PROMISED_MILLIS = TIMEOUT_MILLIS + 5_000;
  private static final int TICK = 100;
  private static final List<Place> PLACES =
      IntStream.range(0, 4).mapToObj(r -> new Place(r, r / 2, r % 2, "node-" + r / 2)).toList();

  private JobMonitor monitor = monitor(TIMEOUT_MILLIS, false);
  private Status soFar = Status.PASS;
  private int now;

  @Test
  void aSilentRankIsBlamedAfterTheTimeoutAndNotBefore() {
    Ending ending = run(rank -> rank == 2 ? null : stuck(Phase.AWAITING_RANKS)).orElseThrow();

    assertThat(now).isBetween(TIMEOUT_MILLIS, PROMISED_MILLIS);
    assertThat(ending.exitCode()).isEqualTo(4);
    assertThat(ending.culprit()).isEqualTo(2);
    assertThat(ending.message()).contains("waiting for rank 2 (node-1)", "does not answer");
  }

  @Test
  void aRankStuckInItsOwnCodeIsBlamedByThoseThatWait() {
    Ending ending =
        run(rank -> stuck(rank == 1 ? Phase.RUNNING : Phase.AWAITING_DEVICE)).orElseThrow();

    assertThat(now).isBetween(TIMEOUT_MILLIS, PROMISED_MILLIS);
    assertThat(ending.culprit()).isEqualTo(1);
  }

  @Test
  void nobodyIsBlamedWhenAllAreStuckAlike() {
    Ending ending = run(_ -> stuck(Phase.AWAITING_DEVICE)).orElseThrow();

    assertThat(ending.status()).isEqualTo(Status.HANG);
    assertThat(ending.culprit()).isEqualTo(-1);
  }

  @Test
  void ranksMayWaitForOneThatMakesProgress() {
    assertThat(run(rank -> rank == 3 ? busy() : stuck(Phase.AWAITING_RANKS))).isEmpty();
  }

  @Test
  void aProgramMayStayInItsOwnCodeWhileNobodyWaits() {
    assertThat(run(_ -> stuck(Phase.AWAY))).isEmpty();
  }

  @Test
  void aTimeoutOfZeroWaitsForEverButStillNoticesALoss() {
    monitor = monitor(0, false);
    assertThat(run(rank -> rank == 2 ? null : stuck(Phase.RUNNING))).isEmpty();

    monitor.hear(new MonitorMessage.Gone(2));

    assertThat(run(rank -> rank == 2 ? null : busy()).orElseThrow().message())
        .startsWith("lost rank 2 (node-1)");
  }

  @Test
  void theDeputyActsOnlyForRankZero() {
    monitor = monitor(TIMEOUT_MILLIS, true);
    assertThat(run(rank -> rank == 0 ? busy() : stuck(Phase.RUNNING))).isEmpty();

    assertThat(run(rank -> rank == 0 ? null : busy()).orElseThrow().culprit()).isZero();
  }

  @Test
  void anErrorIsTheCauseOfTheHangsAroundIt() {
    Ending ending =
        run(rank ->
                rank < 2
                    ? failed(RankFailure.Kind.HANG, "late")
                    : failed(RankFailure.Kind.UNFIT, "x"))
            .orElseThrow();

    assertThat(ending.exitCode()).isEqualTo(3);
    assertThat(ending.message()).isEqualTo("rank 2 (node-1) and rank 3: x");
  }

  @Test
  void aWrongResultOutranksWhatFollows() {
    soFar = Status.WRONG;

    assertThat(run(_ -> stuck(Phase.RUNNING)).orElseThrow().exitCode()).isEqualTo(1);
  }

  @Test
  void aSignalToAllIsAStopAndASignalToOneIsALoss() {
    RankState signalled = failed(RankFailure.Kind.SIGNAL, "stopped by SIGTERM");
    assertThat(run(_ -> signalled).orElseThrow().status()).isEqualTo(Status.INCOMPLETE);

    monitor = monitor(TIMEOUT_MILLIS, false);
    assertThat(run(rank -> rank == 1 ? signalled : busy()).orElseThrow().exitCode()).isEqualTo(4);
  }

  /** Runs for ten timeouts at most. A rank whose state is null says nothing. */
  private Optional<Ending> run(IntFunction<RankState> states) {
    for (now = 0; now < 10 * TIMEOUT_MILLIS; now += TICK) {
      for (int rank = 0; rank < PLACES.size(); rank++) {
        RankState state = states.apply(rank);
        if (state != null) {
          monitor.hear(
              overTheWire(
                  new MonitorMessage.Beat(rank, monitor.isInquiring(), soFar, List.of(state))));
        }
      }
      Optional<Ending> ending = monitor.step(TICK);
      if (ending.isPresent()) {
        return ending;
      }
    }
    return Optional.empty();
  }

  private static MonitorMessage overTheWire(MonitorMessage message) {
    return MonitorMessage.decode(message.encode());
  }

  private static JobMonitor monitor(int timeoutMillis, boolean deputy) {
    return new JobMonitor(
        PLACES, new MonitorTree(List.of(0, 0, 2, 2)), Duration.ofMillis(timeoutMillis), deputy);
  }

  private RankState stuck(Phase phase) {
    return new RankState("a case", phase, -1, now, List.of(), Optional.empty());
  }

  private static RankState busy() {
    return new RankState("a case", Phase.RUNNING, -1, 0, List.of(), Optional.empty());
  }

  private static RankState failed(RankFailure.Kind kind, String why) {
    return new RankState(
        "a case", Phase.RUNNING, -1, 0, List.of(), Optional.of(new RankFailure(kind, why)));
  }
}

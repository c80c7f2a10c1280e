package dev.ranksum.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.data.Status;
import dev.ranksum.harness.Installation;
import dev.ranksum.job.RankState.Phase;
import dev.ranksum.job.bootstrap.BootstrapServer;
import dev.ranksum.job.bootstrap.Connection;
import dev.ranksum.job.bootstrap.Handshake;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Rank 0's monitor and every machine's real leaders, over loopback, with simulated ranks. */
@Timeout(300)
class LargeJobTest {
  private static final int RANKS = 16_384;
  private static final int PER_NODE = 8;
  private static final Duration TIMEOUT = Duration.ofSeconds(60);

  /** A leader, so that its machine is heard only through the other one. */
  private static final int FROZEN = 9000;

  private final MonitorTree tree =
      new MonitorTree(IntStream.range(0, RANKS).map(r -> r - r % PER_NODE).boxed().toList());
  private final Map<Integer, NodeLeader> leaders = new TreeMap<>();
  private final List<Connection> connections = new ArrayList<>();
  private final Semaphore mailForRankZero = new Semaphore(0);

  @AfterEach
  void hangUp() {
    connections.forEach(Connection::close);
  }

  @Test
  void rankZeroNeedsTwoSocketsForEachNodeAndNoThreadsAndStillNamesOneFrozenRank() throws Exception {
    Installation.require("10,000 file descriptors", "(( $(ulimit -Hn) >= 10000 ))");
    List<Place> places =
        IntStream.range(0, RANKS)
            .mapToObj(r -> new Place(r, r / PER_NODE, r % PER_NODE, "node-" + r / PER_NODE))
            .toList();
    JobMonitor monitor = new JobMonitor(places, tree, TIMEOUT, false);
    connectLeaders(monitor);

    assertThat(connections).hasSize(2 * RANKS / PER_NODE);
    assertThat(Thread.getAllStackTraces().keySet()).hasSizeLessThan(500);

    assertThat(monitor.step((int) TIMEOUT.toMillis() - 1000)).isEmpty();
    reportAll(false);
    assertThat(monitor.step(1000)).isEmpty();
    assertThat(monitor.isInquiring()).isTrue();
    reportAll(true);
    Ending ending = monitor.step(0).orElseThrow();

    assertThat(ending.culprit()).isEqualTo(FROZEN);
    assertThat(ending.message())
        .contains("waiting for rank 9000 (node-1125)")
        .hasSizeLessThan(5000);
  }

  private void connectLeaders(JobMonitor monitor) throws InterruptedException {
    try (BootstrapServer server = new BootstrapServer(Set.copyOf(tree.leaders()), true, null)) {
      CountDownLatch admitted = new CountDownLatch(tree.leaders().size());
      server.start(
          (connection, process) -> {
            monitor.admit(connection, process);
            admitted.countDown();
          });
      for (int process : tree.leaders()) {
        NodeLeader leader =
            new NodeLeader(tree.neighboursOf(process), 1, tree.reportMillis(TIMEOUT));
        connections.add(Handshake.connect(server.id(), process, TIMEOUT));
        if (process != 0) {
          leader.addMonitor(connections.getLast());
          leaders.put(process, leader);
        }
      }
      connections
          .getFirst()
          .listen(
              bytes ->
                  mailForRankZero.release(
                      MonitorMessage.decode(bytes) instanceof MonitorMessage.Mail ? 1 : 0),
              () -> {});
      assertThat(admitted.await(1, TimeUnit.MINUTES)).isTrue();
    }
  }

  /** Every rank but the frozen one beats. Mail sent after the beats shows that they were heard. */
  private void reportAll(boolean asked) throws InterruptedException {
    RankState waiting =
        new RankState("a case", Phase.AWAITING_RANKS, -1, 0, List.of(), Optional.empty());
    leaders.remove(FROZEN);
    leaders.forEach(
        (process, leader) -> {
          tree.neighboursOf(process).stream()
              .filter(rank -> rank != FROZEN)
              .forEach(
                  rank ->
                      leader.hearMember(
                          new MonitorMessage.Beat(rank, asked, Status.PASS, List.of(waiting))));
          leader.step(tree.reportMillis(TIMEOUT));
          leader.hearMember(new MonitorMessage.Mail(process, List.of(0), new byte[0]));
        });
    mailForRankZero.acquire(leaders.size());
  }
}

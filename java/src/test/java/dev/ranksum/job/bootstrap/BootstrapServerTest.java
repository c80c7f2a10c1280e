package dev.ranksum.job.bootstrap;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class BootstrapServerTest {
  private static final Duration PATIENT = Duration.ofMinutes(1);

  @AutoClose private final BootstrapServer server = new BootstrapServer(Set.of(0, 1), true, null);
  private final BlockingQueue<Integer> arrivals = new LinkedBlockingQueue<>();

  @BeforeEach
  void start() {
    server.start((_, process) -> arrivals.add(process));
  }

  @Test
  void aJobOnOneMachineMeetsOnLoopback() {
    assertThat(server.id().toBytes()).hasSize(128);
    assertThat(server.id().addresses()).containsExactly(InetAddress.getLoopbackAddress());
  }

  @Test
  void silentCallersAndGarbageDoNotKeepAProcessOut() throws Exception {
    List<Socket> strangers = new ArrayList<>();
    for (int i = 0; i < 100; i++) {
      strangers.add(call());
      strangers.getLast().getOutputStream().write(new byte[i]);
    }

    assertAdmitted(1);

    for (Socket stranger : strangers) {
      stranger.close();
    }
  }

  @Test
  void aProcessOfAnotherJobIsNotLetIn() throws InterruptedException {
    byte[] other = server.id().toBytes();
    other[0] ^= 1;

    assertThatThrownBy(() -> Handshake.connect(new BootstrapId(other), 0, Duration.ofMillis(300)))
        .hasMessageContainingAll("cannot reach the bootstrap socket", "--bootstrap-interface");
    assertAdmitted(1);
  }

  @Test
  void aNumberThatIsTakenOrTooLargeIsDropped() throws InterruptedException {
    assertAdmitted(0);

    for (int process : List.of(0, 2)) {
      CountDownLatch dropped = new CountDownLatch(1);
      try (Connection link = Handshake.connect(server.id(), process, PATIENT)) {
        link.listen(_ -> {}, dropped::countDown);
        assertThat(dropped.await(1, TimeUnit.MINUTES)).isTrue();
      }
    }
    assertThat(arrivals).isEmpty();
  }

  @Test
  void anUnknownInterfaceIsRefusedWithTheKnownOnes() {
    assertThatThrownBy(() -> new BootstrapServer(Set.of(0, 1), false, "l0"))
        .hasMessageContainingAll("unknown --bootstrap-interface 'l0'", "lo");
  }

  private Socket call() throws IOException {
    return new Socket(InetAddress.getLoopbackAddress(), server.id().port());
  }

  private void assertAdmitted(int process) throws InterruptedException {
    try (Connection _ = Handshake.connect(server.id(), process, PATIENT)) {
      assertThat(arrivals.poll(1, TimeUnit.MINUTES)).isEqualTo(process);
    }
  }
}

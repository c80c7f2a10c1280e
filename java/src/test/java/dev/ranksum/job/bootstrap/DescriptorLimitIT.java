package dev.ranksum.job.bootstrap;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.data.RanksumException;
import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Running;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

public class DescriptorLimitIT {
  private static final int CALLERS = 60;

  /** A server in a process that has too few descriptors for its callers. */
  public static void main(String[] arguments) throws InterruptedException {
    var callers = IntStream.range(0, CALLERS).boxed().collect(Collectors.toSet());
    BootstrapServer server = new BootstrapServer(callers, true, null);
    server.start((_, _) -> {});
    System.out.println(server.id().port() + " is the port");
    try {
      while (true) {
        Thread.sleep(50);
        server.requireDescriptors();
      }
    } catch (RanksumException e) {
      System.out.println(e.getMessage());
      Thread.sleep(60_000);
    }
  }

  @Test
  void aServerThatIsOutOfDescriptorsSaysSo() throws Exception {
    Launch launch =
        Launch.direct()
            .main(DescriptorLimitIT.class)
            .env("RANKSUM_WRAPPER", "prlimit --nofile=" + CALLERS);
    List<Socket> callers = new ArrayList<>();
    try (Running server = launch.start()) {
      server.awaitOutput("is the port");
      int port = Integer.parseInt(server.stdout().split(" ", -1)[0]);
      for (int i = 0; i < CALLERS; i++) {
        callers.add(new Socket(InetAddress.getLoopbackAddress(), port));
      }

      server.awaitOutput("cannot accept");
      assertThat(server.stdout()).contains("60 connections", "ulimit -Hn");
    } finally {
      callers.forEach(Handshake::close);
    }
  }
}

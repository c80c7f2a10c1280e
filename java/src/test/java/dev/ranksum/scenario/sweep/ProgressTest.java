package dev.ranksum.scenario.sweep;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class ProgressTest {
  private static String shown(boolean isTerminal, int seconds) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    AtomicLong clock = new AtomicLong();
    Progress progress = new Progress(new PrintStream(bytes, true, UTF_8), isTerminal, clock::get);
    for (int second = 1; second <= seconds; second++) {
      clock.addAndGet(1_000_000_000L);
      progress.show("ll cases", (double) second / seconds, 1000L * second, 0);
    }
    progress.println("done");
    return bytes.toString(UTF_8);
  }

  @Test
  void aTerminalGetsABarThatOtherLinesErase() {
    assertThat(shown(true, 2))
        .contains("ll cases [##########----------] 50%, 1,000 calls, 0 failed, 1.0 s")
        .endsWith("\r\u001b[Kdone\n");
  }

  @Test
  void aLogGetsAPlainLineNowAndThen() {
    assertThat(shown(false, 20).lines())
        .containsExactly(
            "ll cases: 50%, 10,000 calls, 0 failed, 10.0 s",
            "ll cases: 100%, 20,000 calls, 0 failed, 20.0 s", "done");
    assertThat(shown(false, 8 * 3600).lines()).hasSizeBetween(50, 150);
  }
}

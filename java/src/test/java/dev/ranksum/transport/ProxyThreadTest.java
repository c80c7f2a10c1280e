package dev.ranksum.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ProxyThreadTest {
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anIdleThreadFindsWorkAndReportsItsFailure(boolean woken) throws InterruptedException {
    AtomicBoolean posted = new AtomicBoolean();
    CountDownLatch failed = new CountDownLatch(1);
    try (ProxyThread proxy = new ProxyThread("proxy", () -> failIf(posted), failed::countDown)) {
      assertThat(failed.await(30, TimeUnit.MILLISECONDS)).isFalse();
      posted.set(true);
      if (woken) {
        proxy.wake();
      }
      assertThat(failed.await(1, TimeUnit.MINUTES)).isTrue();
      assertThatThrownBy(proxy::check).hasMessageContaining("the link is down");
    }
  }

  private static ProxyThread.Step failIf(AtomicBoolean posted) {
    if (posted.get()) {
      throw new IllegalStateException("the link is down");
    }
    return ProxyThread.Step.IDLE;
  }
}

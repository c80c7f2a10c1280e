package dev.ranksum.device;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class HostDeviceTest extends DeviceContract {
  HostDeviceTest() {
    super(DeviceKind.HOST);
  }

  @Test
  void closedMemoryOutlivesTheWorkAlreadyQueuedOnIt() {
    Buffer early = device.allocate(4);
    Buffer kept = device.allocate(4);
    CompletableFuture<Boolean> closed = new CompletableFuture<>();

    stream.hostCall(() -> assertThat(closed.join()).isTrue());
    stream.fill(early.address(), (byte) 9, 4);
    stream.copy(kept.address(), early.address(), 4);
    early.close();
    closed.complete(true);

    assertThat(read(kept)).containsOnly(9);
  }

  @Test
  void aPollOfAStuckStreamReturnsAndEveryWaiterIsWoken() {
    CompletableFuture<Boolean> go = new CompletableFuture<>();
    stream.hostCall(() -> assertThat(go.join()).isTrue());
    CompletableFuture<Void> other =
        CompletableFuture.runAsync(stream::synchronize, work -> new Thread(work).start());

    assertThat(stream.isIdleSoon()).isFalse();
    go.complete(true);
    stream.synchronize();

    assertThat(other).succeedsWithin(Duration.ofMinutes(1));
    assertThat(stream.isIdleSoon()).isTrue();
  }

  @Test
  void aHandleDoesNotOpenTheFileThatTookItsDescriptor() {
    SharedBuffer gone = device.allocateShared(8);
    gone.close();
    try (SharedBuffer _ = device.allocateShared(8)) {
      assertThatThrownBy(() -> device.map(gone.handle()))
          .hasMessageContaining("cannot map a peer's memory");
    }
  }

  @Test
  void refusesMoreBlocksThanItHolds() {
    Kernel empty = device.kernel("utility", "empty", Long.BYTES);
    MemorySegment arguments = Arena.ofAuto().allocate(JAVA_LONG);

    assertThatThrownBy(() -> empty.launch(stream, empty.residentBlocks(1) + 1, 1, arguments))
        .hasMessageContaining("holds 256");
  }
}

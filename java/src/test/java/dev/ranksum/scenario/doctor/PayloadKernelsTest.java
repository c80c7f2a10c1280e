package dev.ranksum.scenario.doctor;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.device.Device;
import dev.ranksum.device.Devices;
import dev.ranksum.device.PinnedBuffer;
import dev.ranksum.device.Stream;
import dev.ranksum.harness.Installation;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class PayloadKernelsTest {
  private static final int VECTORS = 1000;

  @AutoClose private final Device device = Devices.open(Devices.resolve(Installation.device()), 0);
  private final Stream stream = device.createStream();
  private final PinnedBuffer data = device.allocatePinned(16 * VECTORS);
  private final PinnedBuffer wrong = device.allocatePinned(Long.BYTES);

  @Test
  void aFlippedBitInEitherHalfOfAVectorIsFound() {
    for (long at : new long[] {0, 16 * VECTORS - 1}) {
      run("push", 7);
      assertThat(run("verify", 7)).isZero();
      data.segment().set(JAVA_BYTE, at, (byte) (data.segment().get(JAVA_BYTE, at) ^ 1));
      assertThat(run("verify", 7)).isEqualTo(at / 16 + 1);
    }
  }

  @Test
  void anEarlierPushDoesNotPassForALaterOne() {
    run("push", 8);
    assertThat(run("verify", 7)).isPositive();
  }

  private long run(String kernel, long salt) {
    wrong.segment().set(JAVA_LONG, 0, 0);
    MemorySegment arguments =
        Arena.ofAuto().allocateFrom(JAVA_LONG, data.address(), VECTORS, salt, wrong.address());
    device.kernel("doctor", kernel, arguments.byteSize()).launch(stream, 2, 64, arguments);
    stream.synchronize();
    return wrong.segment().get(JAVA_LONG, 0);
  }
}

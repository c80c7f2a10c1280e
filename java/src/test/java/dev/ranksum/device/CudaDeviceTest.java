package dev.ranksum.device;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.device.cuda.CudaDevice;
import dev.ranksum.harness.NeedsGpu;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;

@NeedsGpu
class CudaDeviceTest extends DeviceContract {
  CudaDeviceTest() {
    super(DeviceKind.CUDA);
  }

  @Test
  void describesTheGpu() {
    assertThat(device.info().uuid())
        .matches("GPU-\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");
    assertThat(device.info().name()).matches("\\p{Print}+");
    assertThat(device.info().computeCapability()).isGreaterThanOrEqualTo(80);
  }

  @Test
  void isNotIdleWhileACallersStreamHasWork() {
    Semaphore gate = new Semaphore(0);
    try (Device other = CudaDevice.open(0);
        Stream foreign = other.createStream();
        Stream borrowed = device.wrapStream(foreign.handle())) {
      borrowed.hostCall(gate::acquireUninterruptibly);
      boolean whileBusy = device.isIdle();
      gate.release();
      borrowed.synchronize();

      assertThat(whileBusy).isFalse();
      assertThat(device.isIdle()).isTrue();
    }
  }

  @Test
  void usesACallersStreamAndLeavesItOpen() {
    Buffer buffer = device.allocate(4);
    try (Stream borrowed = device.wrapStream(stream.handle())) {
      Graph graph =
          stream.capture(
              () -> {
                assertThat(borrowed.isCapturing()).isTrue();
                borrowed.fill(buffer.address(), (byte) 3, 4);
              });
      graph.launch(borrowed);
    }

    assertThat(read(buffer)).containsOnly(3);
  }
}

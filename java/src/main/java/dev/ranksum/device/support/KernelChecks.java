package dev.ranksum.device.support;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Device;
import java.lang.foreign.MemorySegment;

/** What both devices demand of a kernel and of a launch. */
public final class KernelChecks {
  /** The most that every CUDA driver takes. */
  public static final int MAX_ARGUMENT_BYTES = 4096;

  private KernelChecks() {}

  public static void requireSameLayout(
      Device device, String module, String name, long expectedBytes) {
    long compiledBytes = device.readGlobal(module, name + "_bytes", Long.BYTES).get(JAVA_LONG, 0);
    if (compiledBytes != expectedBytes) {
      throw RanksumException.unfit(
          "the kernel %s takes %d bytes of arguments, but is given %d"
              .formatted(name, compiledBytes, expectedBytes),
          "The kernels and the Java code are from different builds: run `make build`");
    }
    if (compiledBytes > MAX_ARGUMENT_BYTES) {
      throw new IllegalArgumentException(name + " takes more than 4 KiB of arguments");
    }
  }

  public static void requireLaunchable(
      String name, int blocks, MemorySegment arguments, long argumentBytes) {
    if (blocks < 1 || !arguments.isNative() || arguments.byteSize() < argumentBytes) {
      throw new IllegalArgumentException(
          "%s needs a block and %d bytes of native arguments, not %d blocks and %s"
              .formatted(name, argumentBytes, blocks, arguments));
    }
  }
}

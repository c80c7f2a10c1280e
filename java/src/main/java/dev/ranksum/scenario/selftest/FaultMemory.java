package dev.ranksum.scenario.selftest;

import dev.ranksum.data.Sizes;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Device;
import dev.ranksum.device.PinnedBuffer;

/** The memory in which faults do their work. Only stream-ordered work touches it. */
final class FaultMemory implements AutoCloseable {
  /** The most bytes that a fault can remember or edit. */
  static final long ROOM = 64 * Sizes.KIB;

  final PinnedBuffer pinned;
  private final Buffer device;

  FaultMemory(Device on) {
    pinned = on.allocatePinned(2 * ROOM);
    device = on.allocate(4 * ROOM);
  }

  long input() {
    return device.address();
  }

  long earlierInput() {
    return device.address() + ROOM;
  }

  long earlierOutput() {
    return device.address() + 2 * ROOM;
  }

  long spare() {
    return device.address() + 3 * ROOM;
  }

  @Override
  public void close() {
    pinned.close();
    device.close();
  }
}

package dev.ranksum.device.support;

import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Device;
import dev.ranksum.device.PinnedBuffer;
import dev.ranksum.device.SharedBuffer;
import dev.ranksum.device.Stream;
import java.lang.foreign.MemorySegment;
import java.util.function.Supplier;

/** The three kinds of buffer. */
public final class Buffers {
  private Buffers() {}

  /** New device memory with this content. */
  public static Buffer holding(Device device, MemorySegment content) {
    Buffer buffer = device.allocate(content.byteSize());
    try (Stream stream = device.createStream()) {
      stream.upload(buffer.address(), content);
    }
    return buffer;
  }

  public static Buffer plain(long address, long bytes, ResourceOwner.Lease lease) {
    return new Plain(address, bytes, lease::close);
  }

  /** Of memory that another owns, so that closing it does nothing. */
  public static Buffer view(long address, long bytes) {
    return new Plain(address, bytes, () -> {});
  }

  public static PinnedBuffer pinned(MemorySegment segment, ResourceOwner.Lease lease) {
    return new Pinned(segment.address(), segment.byteSize(), lease::close, segment);
  }

  public static SharedBuffer shared(Buffer memory, byte[] handle) {
    return new Shared(memory.address(), memory.bytes(), memory::close, handle::clone);
  }

  /** Refuses a size that is negative, or so large that rounding it up would overflow. */
  public static void requireSize(long bytes) {
    if (bytes < 0 || bytes > Long.MAX_VALUE / 2) {
      throw RanksumException.badInput("cannot allocate " + bytes + " bytes");
    }
  }

  private interface Releasing extends Buffer {
    Runnable release();

    @Override
    default void close() {
      release().run();
    }
  }

  private record Plain(long address, long bytes, Runnable release) implements Releasing {}

  private record Pinned(long address, long bytes, Runnable release, MemorySegment segment)
      implements Releasing, PinnedBuffer {}

  private record Shared(long address, long bytes, Runnable release, Supplier<byte[]> handles)
      implements Releasing, SharedBuffer {
    @Override
    public byte[] handle() {
      return handles.get();
    }
  }
}

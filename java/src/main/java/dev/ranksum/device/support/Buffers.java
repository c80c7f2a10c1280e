package dev.ranksum.device.support;

import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Device;
import dev.ranksum.device.PinnedBuffer;
import dev.ranksum.device.SharedBuffer;
import dev.ranksum.device.Stream;
import java.lang.foreign.MemorySegment;

/** The three kinds of buffer, over a lease that frees their memory. */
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
    return new Plain(address, bytes, lease);
  }

  public static PinnedBuffer pinned(
      long address, MemorySegment segment, ResourceOwner.Lease lease) {
    return new Pinned(address, segment, lease);
  }

  public static SharedBuffer shared(Buffer memory, byte[] handle) {
    return new SharedBuffer() {
      @Override
      public byte[] handle() {
        return handle.clone();
      }

      @Override
      public long address() {
        return memory.address();
      }

      @Override
      public long bytes() {
        return memory.bytes();
      }

      @Override
      public void close() {
        memory.close();
      }
    };
  }

  /** Refuses a size that is negative, or so large that rounding it up would overflow. */
  public static void requireSize(long bytes) {
    if (bytes < 0 || bytes > Long.MAX_VALUE / 2) {
      throw RanksumException.badInput("cannot allocate " + bytes + " bytes");
    }
  }

  private record Plain(long address, long bytes, ResourceOwner.Lease lease) implements Buffer {
    @Override
    public void close() {
      lease.close();
    }
  }

  private record Pinned(long address, MemorySegment segment, ResourceOwner.Lease lease)
      implements PinnedBuffer {
    @Override
    public long bytes() {
      return segment.byteSize();
    }

    @Override
    public void close() {
      lease.close();
    }
  }
}

package dev.ranksum.transport;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ranksum.data.Sizes;
import dev.ranksum.device.Device;
import dev.ranksum.device.PinnedBuffer;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * The pinned slots through which kernels hand pieces to the proxy, laid out as in
 * cuda/hierarchical.cu. Pieces are numbered from 1.
 */
public final class ProxyRing implements AutoCloseable {
  public static final int SLOTS = 4;
  public static final int MOST_BLOCKS = 128;

  private static final VarHandle LONG = JAVA_LONG.varHandle();
  private static final long WORDS = 0;
  private static final long TYPE = 8;
  private static final long OP = 16;
  private static final long PARTIAL_BYTES = 24;
  private static final long BLOCKS = 32;
  private static final long LINE_BYTES = 128;
  private static final long POSTED = LINE_BYTES;
  private static final long FINISHED = POSTED + MOST_BLOCKS * (long) Long.BYTES;
  private static final long RESULT = FINISHED + MOST_BLOCKS * LINE_BYTES;

  private final PinnedBuffer memory;
  private final long partialOffset;
  private final long slotBytes;

  /** A ring for pieces of up to {@code sliceBytes}, exchanged among this many nodes. */
  public ProxyRing(Device device, long sliceBytes, int nodes) {
    partialOffset = RESULT + sliceBytes;
    slotBytes = Sizes.roundUp(partialOffset + NodeExchange.workBytes(sliceBytes, nodes), 256);
    memory = device.allocatePinned(SLOTS * slotBytes);
  }

  /** Whether such a piece's result is only the other node's part, which the kernel must add. */
  public static boolean isSwapped(int nodes, int partialBytes) {
    // It moves no more than swapping shares twice, and spares the proxy's time for the network.
    return nodes == 2 && partialBytes == Long.BYTES;
  }

  public long address() {
    return memory.address();
  }

  public long slotBytes() {
    return slotBytes;
  }

  public long resultOffset() {
    return RESULT;
  }

  public long partialOffset() {
    return partialOffset;
  }

  /** The piece with this number, once every block has written its part. */
  @Nullable Piece poll(long number) {
    MemorySegment ring = memory.segment();
    long slot = slotOf(number);
    // Block 0 writes the description, so it is valid from that block's flag on.
    for (long block = 0; block == 0 || block < ring.get(JAVA_LONG, slot + BLOCKS); block++) {
      if ((long) LONG.getAcquire(ring, slot + POSTED + block * Long.BYTES) != number) {
        return null;
      }
    }
    return new Piece(
        ring.get(JAVA_LONG, slot + WORDS),
        (int) ring.get(JAVA_LONG, slot + PARTIAL_BYTES),
        (int) ring.get(JAVA_LONG, slot + TYPE),
        (int) ring.get(JAVA_LONG, slot + OP),
        ring.asSlice(slot + partialOffset, slotBytes - partialOffset),
        ring.asSlice(slot + RESULT, partialOffset - RESULT));
  }

  /** Tells the kernel that the result is whole, and so that the proxy is done with the slot. */
  void finish(long number) {
    MemorySegment ring = memory.segment();
    long slot = slotOf(number);
    long blocks = ring.get(JAVA_LONG, slot + BLOCKS);
    for (long block = 0; block < blocks; block++) {
      LONG.setRelease(ring, slot + FINISHED + block * LINE_BYTES, number);
    }
  }

  private long slotOf(long number) {
    return number % SLOTS * slotBytes;
  }

  @Override
  public void close() {
    memory.close();
  }
}

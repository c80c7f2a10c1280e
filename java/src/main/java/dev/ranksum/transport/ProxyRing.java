package dev.ranksum.transport;

import dev.ranksum.data.Sizes;
import dev.ranksum.device.KernelModule;
import dev.ranksum.device.PinnedBuffer;
import dev.ranksum.device.Struct;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The pinned slots through which kernels hand pieces to the proxy, laid out as in
 * cuda/hierarchical.cu. Pieces are numbered from 1.
 */
public final class ProxyRing implements AutoCloseable {
  public static final int SLOTS = 4;
  public static final int MOST_BLOCKS = 128;

  /** The fields of a {@code SlotHeader}, and the areas behind it. */
  private record Slot(
      Struct.Field route,
      Struct.Field rootNode,
      Struct.Field words,
      Struct.Field partialBytes,
      Struct.Field type,
      Struct.Field op,
      Struct.Field blocks,
      List<Struct.Field> posted,
      List<Struct.Field> finished,
      MemorySegment work,
      MemorySegment result) {}

  private final PinnedBuffer memory;
  private final long resultOffset;
  private final long partialOffset;
  private final long slotBytes;
  private final Slot[] slots = new Slot[SLOTS];

  /** A ring for pieces of up to {@code sliceBytes}, exchanged among this many nodes. */
  public ProxyRing(KernelModule module, long sliceBytes, int nodes) {
    module.requireCodes("Route", Route.class, Route::code);
    resultOffset = module.bytesOf("SlotHeader");
    partialOffset = resultOffset + sliceBytes;
    slotBytes = Sizes.roundUp(partialOffset + NodeExchange.workBytes(sliceBytes, nodes), 256);
    memory = module.device().allocatePinned(SLOTS * slotBytes);
    Arrays.setAll(slots, i -> slotIn(module, memory.segment().asSlice(i * slotBytes, slotBytes)));
  }

  private Slot slotIn(KernelModule module, MemorySegment bytes) {
    Struct header = module.struct("SlotHeader", bytes);
    return new Slot(
        header.field("route"),
        header.field("rootNode"),
        header.field("words"),
        header.field("partialBytes"),
        header.field("type"),
        header.field("op"),
        header.field("blocks"),
        List.of(header.fields("posted", MOST_BLOCKS)),
        IntStream.range(0, MOST_BLOCKS)
            .mapToObj(i -> header.part("finished", i).field("piece"))
            .toList(),
        bytes.asSlice(partialOffset),
        bytes.asSlice(resultOffset, partialOffset - resultOffset));
  }

  /** Whether such a piece's result is only the other node's part, which the kernel must add. */
  public static boolean isSwapped(int nodes, int partialBytes) {
    // It moves no more than swapping shares twice, and spares the proxy's time for the network.
    return nodes == 2 && partialBytes == Long.BYTES;
  }

  /** Writes where the slots are into a kernel's {@code Ring}. */
  public void describeIn(Struct ring) {
    ring.set("slots", memory.address())
        .set("slotCount", SLOTS)
        .set("slotBytes", slotBytes)
        .set("resultOffset", resultOffset)
        .set("partialOffset", partialOffset);
  }

  /** The piece with this number, once every block has written its part. */
  @Nullable Piece poll(long number) {
    Slot slot = slotOf(number);
    // Block 0 writes the description, so it is valid from that block's flag on.
    for (int block = 0; block == 0 || block < slot.blocks().get(); block++) {
      if (slot.posted().get(block).getAcquire() != number) {
        return null;
      }
    }
    return new Piece(
        Route.of(slot.route().get()),
        (int) slot.rootNode().get(),
        slot.words().get(),
        (int) slot.partialBytes().get(),
        (int) slot.type().get(),
        (int) slot.op().get(),
        slot.work(),
        slot.result());
  }

  /** Tells the kernel that the result is whole, and so that the proxy is done with the slot. */
  void finish(long number) {
    Slot slot = slotOf(number);
    // Read first: once block 0 is told, the slot may be filled again.
    long blocks = slot.blocks().get();
    for (int block = 0; block < blocks; block++) {
      slot.finished().get(block).setRelease(number);
    }
  }

  private Slot slotOf(long number) {
    return slots[(int) (number % SLOTS)];
  }

  @Override
  public void close() {
    memory.close();
  }
}

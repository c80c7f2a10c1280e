package dev.ranksum.transport;

import dev.ranksum.data.Sizes;
import dev.ranksum.device.KernelModule;
import dev.ranksum.device.NativeFunction;
import dev.ranksum.device.NativeLibraries;
import dev.ranksum.device.PinnedBuffer;
import dev.ranksum.device.Struct;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The pinned slots through which kernels hand pieces to the proxy, laid out as in cuda/ll/ring.cuh.
 * Pieces are numbered from 1.
 */
public final class ProxyRing implements AutoCloseable {
  public static final int SLOTS = 4;
  public static final int MOST_BLOCKS = 128;
  public static final int MOST_SHORT_WORDS = 256;

  /** The fields of a {@code SlotHeader}, and the areas behind it. */
  private record Slot(
      Struct.Field route,
      Struct.Field rootNode,
      Struct.Field words,
      Struct.Field partialBytes,
      Struct.Field type,
      Struct.Field op,
      long header,
      MemorySegment work,
      MemorySegment result) {}

  private final NativeFunction take = onCpu("takePiece");
  private final NativeFunction finish = onCpu("finishPiece");
  private final int flagBits;
  private final PinnedBuffer memory;
  private final long resultOffset;
  private final long partialOffset;
  private final long slotBytes;
  private final Slot[] slots = new Slot[SLOTS];

  /** A ring for pieces of up to {@code sliceBytes}, exchanged among this many nodes. */
  public ProxyRing(KernelModule module, long sliceBytes, int nodes, int flagBits) {
    this.flagBits = flagBits;
    module.require("RingLimits", "kSlots", SLOTS);
    module.require("RingLimits", "kMostBlocks", MOST_BLOCKS);
    module.require("RingLimits", "kMostShortPieceWords", MOST_SHORT_WORDS);
    module.requireCodes("Route", Route.class, Route::code);
    resultOffset = module.bytesOf("SlotHeader");
    partialOffset = resultOffset + sliceBytes;
    slotBytes = Sizes.roundUp(partialOffset + NodeExchange.workBytes(sliceBytes, nodes), 256);
    memory = module.device().allocatePinned(SLOTS * slotBytes);
    Arrays.setAll(slots, i -> slotIn(module, memory.segment().asSlice(i * slotBytes, slotBytes)));
  }

  /** A function of the proxy's, which runs on the CPU whatever the device. */
  static NativeFunction onCpu(String name) {
    return NativeLibraries.open("libranksum-hierarchical.so").function(name);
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
        bytes.address(),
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
        .set("slotBytes", slotBytes)
        .set("resultOffset", resultOffset)
        .set("partialOffset", partialOffset);
  }

  /** The piece with this number, once every block has written its part. It is given only once. */
  @Nullable Piece poll(long number) {
    Slot slot = slotOf(number);
    if (call(take, slot, number, slot.work()) == 0) {
      return null;
    }
    long words = slot.words().get();
    return new Piece(
        Route.of(slot.route().get()),
        (int) slot.rootNode().get(),
        words,
        0,
        words,
        (int) slot.partialBytes().get(),
        (int) slot.type().get(),
        (int) slot.op().get(),
        slot.work(),
        slot.result());
  }

  /** Tells the kernel that the result is whole, and so that the proxy is done with the slot. */
  void finish(long number) {
    Slot slot = slotOf(number);
    long _ = call(finish, slot, number, slot.result());
  }

  private long call(NativeFunction function, Slot slot, long number, MemorySegment area) {
    return function.callDirect(
        slot.header(), number, flagBits, area.address(), 0, 0, 0, 0, 0, 0, 0, 0);
  }

  private Slot slotOf(long number) {
    return slots[(int) (number % SLOTS)];
  }

  @Override
  public void close() {
    memory.close();
  }
}

package dev.ranksum.execute;

import dev.ranksum.data.Sizes;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.support.Buffers;
import dev.ranksum.job.Ranks;
import dev.ranksum.oracle.GuardedBuffers;
import dev.ranksum.oracle.Oracle;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.LongFunction;
import java.util.stream.LongStream;

/**
 * Guarded buffers for each call of a batch. They are cut from a few large allocations and kept from
 * case to case, as a communicator's own memory is slow to get.
 *
 * <p>Taking or freeing memory is collective. It may wait for the whole device, and so for ever if
 * another rank of this process had already started a collective there.
 */
public final class Slots {
  private static final long SMALLEST_SLOT = 32 * Sizes.KIB;
  private static final long CHUNK = 8 * Sizes.MIB;
  private static final long MOST_KEPT = 96 * Sizes.MIB;
  private static final int PAGE = 4096;
  private static final int SHORT_OF_PAGE = 256;

  private record Slot(GuardedBuffers buffers, long capacity) {}

  private final Ranks ranks;
  private final Oracle oracle;
  private final LongFunction<Buffer> allocator;
  private final List<Slot> slots = new ArrayList<>();
  private final List<Buffer> chunks = new ArrayList<>();
  private long usedOfLastChunk;

  Slots(Ranks ranks, Oracle oracle, LongFunction<Buffer> allocator) {
    this.ranks = ranks;
    this.oracle = oracle;
    this.allocator = allocator;
  }

  /** About how much memory {@link #fit} takes. */
  public static long footprint(long[] needed, boolean inPlaceOnly) {
    return LongStream.of(needed).sum() * (inPlaceOnly ? 1 : 2);
  }

  /** Adds a slot whose data begins on a page. It lasts until these are released or fitted. */
  public GuardedBuffers add(long capacity, boolean inPlaceOnly) {
    slots.add(newSlot(capacity, inPlaceOnly, false));
    return slots.getLast().buffers();
  }

  /** A slot for each of these sizes, or more. Earlier ones are used again where they suffice. */
  public List<GuardedBuffers> fit(long[] needed, boolean inPlaceOnly) {
    boolean isKept = footprint(needed, inPlaceOnly) <= MOST_KEPT;
    if (!isKept) {
      release();
    }
    for (int i = 0; i < needed.length; i++) {
      if (i < slots.size() && slots.get(i).capacity() >= needed[i]) {
        continue;
      }
      long capacity = isKept ? roomy(needed[i]) : needed[i];
      Slot slot = newSlot(capacity, !isKept && inPlaceOnly, i % 2 == 1);
      if (i < slots.size()) {
        slots.set(i, slot).buffers().close();
      } else {
        slots.add(slot);
      }
    }
    return slots.stream().map(Slot::buffers).toList();
  }

  /** Call this after each case, with nothing queued. */
  public void trim() {
    if (chunks.stream().mapToLong(Buffer::bytes).sum() > MOST_KEPT) {
      release();
    }
  }

  public void release() {
    slots.forEach(slot -> slot.buffers().close());
    slots.clear();
    if (!chunks.isEmpty()) {
      chunks.forEach(Buffer::close);
      chunks.clear();
      ranks.barrier();
    }
  }

  /**
   * Libraries take fast paths by alignment, and some go by the order of two pointers. So the data
   * of an even slot begins on a page; an odd slot's crosses one early, with the output below the
   * input.
   */
  private Slot newSlot(long capacity, boolean inPlaceOnly, boolean isOdd) {
    Deque<Buffer> parts = new ArrayDeque<>();
    for (int i = 0; i < (inPlaceOnly ? 1 : 2); i++) {
      parts.add(cut(capacity + GuardedBuffers.OVERHEAD_BYTES, isOdd ? SHORT_OF_PAGE : 0));
    }
    LongFunction<Buffer> next = _ -> isOdd ? parts.removeLast() : parts.removeFirst();
    return new Slot(oracle.allocate(capacity, inPlaceOnly, next), capacity);
  }

  /** Unguarded memory, as long-lived as a slot. */
  public Buffer spare(long bytes) {
    return cut(bytes, -GuardedBuffers.GUARD_BYTES);
  }

  private Buffer cut(long bytes, int shortOfPage) {
    long lead = Math.floorMod(-GuardedBuffers.GUARD_BYTES - shortOfPage, PAGE);
    long taken = Sizes.roundUp(lead + bytes, PAGE);
    if (chunks.isEmpty() || usedOfLastChunk + taken > chunks.getLast().bytes()) {
      chunks.add(allocator.apply(Math.max(taken, CHUNK)));
      usedOfLastChunk = 0;
      ranks.barrier();
    }
    Buffer part = Buffers.view(chunks.getLast().address() + usedOfLastChunk + lead, bytes);
    usedOfLastChunk += taken;
    return part;
  }

  private static long roomy(long bytes) {
    return Math.max(SMALLEST_SLOT, bytes + bytes / 2);
  }
}

package dev.ranksum.scenario.sweep.run;

import dev.ranksum.data.Sizes;
import dev.ranksum.device.Buffer;
import dev.ranksum.job.Ranks;
import dev.ranksum.oracle.GuardedBuffers;
import dev.ranksum.oracle.Oracle;
import dev.ranksum.oracle.Placement;
import dev.ranksum.scenario.sweep.cases.Axis;
import dev.ranksum.scenario.sweep.cases.Case;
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
 * another rank of this process had already started an all-reduce there.
 */
final class Slots {
  private static final long SMALLEST_SLOT = 32 * Sizes.KIB;
  private static final long CHUNK = 8 * Sizes.MIB;
  private static final long MOST_KEPT = 96 * Sizes.MIB;
  private static final int PAGE = 4096;
  private static final int SHORT_OF_PAGE = 256;

  private record Slot(GuardedBuffers buffers, long capacity) {}

  private record Part(long address, long bytes) implements Buffer {
    @Override
    public void close() {
      // The chunk owns the memory.
    }
  }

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

  /** About how much memory a case takes. */
  static long footprint(Case wanted) {
    return LongStream.of(longestMessages(wanted)).sum() * (isInPlaceOnly(wanted) ? 1 : 2);
  }

  /** Buffers for the case, by position in the batch. */
  List<GuardedBuffers> fit(Case wanted) {
    long[] needed = longestMessages(wanted);
    boolean isKept = footprint(wanted) <= MOST_KEPT;
    if (!isKept) {
      release();
    }
    for (int i = 0; i < needed.length; i++) {
      if (i < slots.size() && slots.get(i).capacity() >= needed[i]) {
        continue;
      }
      long capacity = isKept ? roomy(needed[i]) : needed[i];
      Slot slot = newSlot(capacity, !isKept && isInPlaceOnly(wanted), i % 2 == 1);
      if (i < slots.size()) {
        slots.set(i, slot).buffers().close();
      } else {
        slots.add(slot);
      }
    }
    return slots.stream().map(Slot::buffers).toList();
  }

  /** Call this after each case, with nothing queued. */
  void trim() {
    if (chunks.stream().mapToLong(Buffer::bytes).sum() > MOST_KEPT) {
      release();
    }
  }

  void release() {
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

  private Buffer cut(long bytes, int shortOfPage) {
    long lead = Math.floorMod(-GuardedBuffers.GUARD_BYTES - shortOfPage, PAGE);
    long taken = Sizes.roundUp(lead + bytes, PAGE);
    if (chunks.isEmpty() || usedOfLastChunk + taken > chunks.getLast().bytes()) {
      chunks.add(allocator.apply(Math.max(taken, CHUNK)));
      usedOfLastChunk = 0;
      ranks.barrier();
    }
    Part part = new Part(chunks.getLast().address() + usedOfLastChunk + lead, bytes);
    usedOfLastChunk += taken;
    return part;
  }

  private static long roomy(long bytes) {
    return Math.max(SMALLEST_SLOT, bytes + bytes / 2);
  }

  private static boolean isInPlaceOnly(Case wanted) {
    return wanted.get(Axis.PLACE).stream().allMatch(Placement::inPlace);
  }

  private static long[] longestMessages(Case wanted) {
    int calls = wanted.callsPerPass();
    long[] longest = new long[Math.min(calls, wanted.get(Axis.BATCH))];
    for (int call = 0; call < calls; call++) {
      int slot = call % longest.length;
      longest[slot] = Math.max(longest[slot], wanted.shape(call).bytes());
    }
    return longest;
  }
}

package dev.ranksum.scenario.sweep.run;

import dev.ranksum.data.Sizes;
import dev.ranksum.device.Buffer;
import dev.ranksum.oracle.GuardedBuffers;
import dev.ranksum.oracle.Oracle;
import dev.ranksum.oracle.Placement;
import dev.ranksum.scenario.sweep.cases.Axis;
import dev.ranksum.scenario.sweep.cases.Case;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongFunction;
import java.util.stream.LongStream;

/**
 * Guarded buffers for each call of a batch. They are cut from a few large allocations and kept from
 * case to case, as a communicator's own memory is slow to get.
 */
final class Slots {
  private static final long SMALLEST_SLOT = 32 * Sizes.KIB;
  private static final long CHUNK = 8 * Sizes.MIB;
  private static final long MOST_KEPT = 96 * Sizes.MIB;
  private static final int ALIGNMENT = 256;

  private record Slot(GuardedBuffers buffers, long capacity) {}

  private record Part(long address, long bytes) implements Buffer {
    @Override
    public void close() {
      // The chunk owns the memory.
    }
  }

  private final Oracle oracle;
  private final LongFunction<Buffer> allocator;
  private final List<Slot> slots = new ArrayList<>();
  private final List<Buffer> chunks = new ArrayList<>();
  private long usedOfLastChunk;

  Slots(Oracle oracle, LongFunction<Buffer> allocator) {
    this.oracle = oracle;
    this.allocator = allocator;
  }

  /** About how much memory a case takes. */
  static long footprint(Case wanted) {
    return LongStream.of(longestMessages(wanted)).sum() * (isInPlaceOnly(wanted) ? 1 : 2);
  }

  /** Buffers for the case, by position in the batch. Collective if the allocator is. */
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
      Slot slot =
          new Slot(
              oracle.allocate(capacity, !isKept && isInPlaceOnly(wanted), this::cut), capacity);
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
    chunks.forEach(Buffer::close);
    chunks.clear();
  }

  private Buffer cut(long bytes) {
    if (chunks.isEmpty() || usedOfLastChunk + bytes > chunks.getLast().bytes()) {
      chunks.add(allocator.apply(Math.max(bytes, CHUNK)));
      usedOfLastChunk = 0;
    }
    Part part = new Part(chunks.getLast().address() + usedOfLastChunk, bytes);
    usedOfLastChunk += Sizes.roundUp(bytes, ALIGNMENT);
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

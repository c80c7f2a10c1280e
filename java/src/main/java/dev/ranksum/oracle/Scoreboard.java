package dev.ranksum.oracle;

import dev.ranksum.device.Buffer;
import dev.ranksum.device.Device;
import dev.ranksum.device.Stream;
import java.lang.foreign.MemorySegment;
import java.nio.LongBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;

/**
 * Owns the device memory in which the kernels keep score: {@code Scoreboard} and each {@code Slot}.
 */
final class Scoreboard implements AutoCloseable {
  /** Calls this far apart share a digest. */
  static final int DIGESTS = 65536;

  private static final long TALLY_OFFSET = 3 * Long.BYTES;
  private static final int SCORE_WORDS = 5 + Evidence.WORDS;
  private static final long DIGEST_OFFSET = TALLY_OFFSET + SCORE_WORDS * Long.BYTES;
  private static final long SLOT_BYTES = 256;
  private static final int SLOTS_PER_PAGE = 256;

  /** The score of a run of calls. Its digests are in call order. */
  record Score(RankCounts tally, Optional<Evidence> evidence, LongBuffer digests) {}

  private final Device device;
  private final Buffer memory;
  private final List<Buffer> slotPages = new ArrayList<>();
  private final Deque<Long> freeSlots = new ArrayDeque<>();

  Scoreboard(Device device) {
    this.device = device;
    memory = device.allocate(DIGEST_OFFSET + (long) DIGESTS * Long.BYTES);
    addSlotPage();
    try (Stream stream = device.createStream()) {
      stream.fill(memory.address(), (byte) 0, memory.bytes());
      stream.synchronize();
    }
  }

  long address() {
    return memory.address();
  }

  long takeSlot() {
    if (freeSlots.isEmpty()) {
      addSlotPage();
    }
    return freeSlots.removeFirst();
  }

  void returnSlot(long slot) {
    freeSlots.addLast(slot);
  }

  /** Waits for the stream, reads the score of these calls and wipes it. */
  Score settle(Stream stream, long firstCall, int calls) {
    long[] words = new long[SCORE_WORDS];
    long[] digests = new long[Math.min(calls, DIGESTS)];
    long start = firstCall % DIGESTS * Long.BYTES;
    MemorySegment all = MemorySegment.ofArray(digests);
    long beforeWrap = Math.min(all.byteSize(), (long) DIGESTS * Long.BYTES - start);
    take(stream, TALLY_OFFSET, MemorySegment.ofArray(words));
    take(stream, DIGEST_OFFSET + start, all.asSlice(0, beforeWrap));
    take(stream, DIGEST_OFFSET, all.asSlice(beforeWrap));
    stream.synchronize();
    LongBuffer score = LongBuffer.wrap(words);
    RankCounts tally =
        new RankCounts(calls, score.get(), score.get(), score.get(), score.get(), score.get());
    return new Score(tally, Evidence.read(score), LongBuffer.wrap(digests));
  }

  @Override
  public void close() {
    slotPages.forEach(Buffer::close);
    memory.close();
  }

  private void take(Stream stream, long offset, MemorySegment into) {
    if (into.byteSize() > 0) {
      stream.download(into, memory.address() + offset);
      stream.fill(memory.address() + offset, (byte) 0, into.byteSize());
    }
  }

  private void addSlotPage() {
    Buffer page = device.allocate(SLOT_BYTES * SLOTS_PER_PAGE);
    slotPages.add(page);
    for (int slot = 0; slot < SLOTS_PER_PAGE; slot++) {
      freeSlots.add(page.address() + slot * SLOT_BYTES);
    }
  }
}

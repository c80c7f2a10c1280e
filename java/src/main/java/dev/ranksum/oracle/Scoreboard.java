package dev.ranksum.oracle;

import dev.ranksum.device.Buffer;
import dev.ranksum.device.Device;
import dev.ranksum.device.KernelModule;
import dev.ranksum.device.Stream;
import dev.ranksum.device.Struct;
import java.lang.foreign.MemorySegment;
import java.nio.LongBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Owns the device memory in which the kernels keep score: {@code Scoreboard} and each {@code Slot}.
 */
final class Scoreboard implements AutoCloseable {
  /** Calls this far apart share a digest. */
  static final int DIGESTS = 65536;

  private static final int SLOTS_PER_PAGE = 256;

  /**
   * The score of a run of calls.
   *
   * @param digests in call order, of the results that all ranks must agree on
   * @param ownDigest of all other results
   */
  record Score(
      RankCounts tally,
      Optional<Evidence> evidence,
      LongBuffer digests,
      long ownDigest,
      Allowances allowances) {}

  /** What the contract let pass: two counts of elements, and a packed {@link ErrorSeen}. */
  record Allowances(long otherNeighbours, long flushed, long largestError) {}

  private final Device device;
  private final Struct score;
  private final Struct.Field otherNeighbours;
  private final Struct.Field flushed;
  private final Map<Evidence.Region, Integer> regionCodes;
  private final long scoreOffset;
  private final long digestOffset;
  private final long slotBytes;
  private final Buffer memory;
  private final List<Buffer> slotPages = new ArrayList<>();
  private final Deque<Long> freeSlots = new ArrayDeque<>();

  Scoreboard(KernelModule module) {
    device = module.device();
    module.require("Limits", "kDigests", DIGESTS);
    score = module.struct("Score");
    otherNeighbours = score.field("excused", (int) module.constant("Excuse", "kOtherNeighbour"));
    flushed = score.field("excused", (int) module.constant("Excuse", "kFlushed"));
    regionCodes = module.codes("Region", Evidence.Region.class);
    Struct whole = module.struct("Scoreboard");
    scoreOffset = whole.offsetOf("score");
    digestOffset = whole.offsetOf("digests");
    slotBytes = module.bytesOf("Slot");
    // Read now: later, the read could wait for a kernel that waits for this rank.
    List.of("Evidence", "Damage", "Sample").forEach(module::bytesOf);
    memory = device.allocate(whole.memory().byteSize());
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
    long[] digests = new long[Math.min(calls, DIGESTS)];
    long start = firstCall % DIGESTS * Long.BYTES;
    MemorySegment all = MemorySegment.ofArray(digests);
    long beforeWrap = Math.min(all.byteSize(), (long) DIGESTS * Long.BYTES - start);
    take(stream, scoreOffset, score.memory());
    take(stream, digestOffset + start, all.asSlice(0, beforeWrap));
    take(stream, digestOffset, all.asSlice(beforeWrap));
    stream.synchronize();
    RankCounts tally =
        new RankCounts(
            calls,
            score.get("callsJudged"),
            score.get("badCalls"),
            score.get("elements"),
            score.get("wrongElements"),
            score.get("nans"));
    return new Score(
        tally,
        Evidence.read(score.part("evidence"), regionCodes),
        LongBuffer.wrap(digests),
        score.get("ownDigest"),
        new Allowances(otherNeighbours.get(), flushed.get(), score.get("largestError")));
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
    Buffer page = device.allocate(slotBytes * SLOTS_PER_PAGE);
    slotPages.add(page);
    for (int slot = 0; slot < SLOTS_PER_PAGE; slot++) {
      freeSlots.add(page.address() + slot * slotBytes);
    }
  }
}

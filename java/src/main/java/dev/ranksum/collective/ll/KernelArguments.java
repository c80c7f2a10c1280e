package dev.ranksum.collective.ll;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.transport.WaitMonitor;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;

/**
 * A kernel's argument struct, made once and rewritten for each launch: the {@code Context} of
 * cuda/ll/context.cuh, then a tail that differs by kernel.
 */
final class KernelArguments {
  static final long MESSAGE_BYTES = 3 * Long.BYTES;

  private static final long WAITS = LlContext.MOST_RANKS * (long) Long.BYTES;
  private static final long COUNTERS = WAITS + WaitMonitor.CONTROL_BYTES;
  private static final long STRIDE = COUNTERS + 8;
  private static final long RANK = STRIDE + 8;
  private static final long RANKS = RANK + 4;
  private static final long COUNTER_COUNT = RANKS + 4;
  private static final long FLAG_BITS = COUNTER_COUNT + 4;
  private static final long TYPE = FLAG_BITS + 4;
  private static final long OP = TYPE + 4;
  private static final long DIVISOR = OP + 4;
  private static final long ADMIT_EARLY = DIVISOR + 4;
  private static final long TAIL = ADMIT_EARLY + 4;

  private final MemorySegment struct;

  KernelArguments(LlContext context, LlContext.Region region, long tailBytes) {
    struct = Arena.ofAuto().allocate(TAIL + tailBytes, Long.BYTES);
    List<Integer> mates = context.grid().mates();
    for (int i = 0; i < mates.size(); i++) {
      struct.setAtIndex(JAVA_LONG, i, context.scratch().addressOf(mates.get(i)) + region.offset());
    }
    context.monitor().writeControl(struct, WAITS);
    struct.set(JAVA_LONG, COUNTERS, region.counters());
    struct.set(JAVA_LONG, STRIDE, region.stride());
    struct.set(JAVA_INT, RANK, context.grid().localRank());
    struct.set(JAVA_INT, RANKS, mates.size());
    struct.set(JAVA_INT, COUNTER_COUNT, context.layout().blocks());
    struct.set(JAVA_INT, FLAG_BITS, context.flagBits());
    struct.set(JAVA_INT, DIVISOR, context.ranks().size());
  }

  MemorySegment struct() {
    return struct;
  }

  long bytes() {
    return struct.byteSize();
  }

  void setReduction(ElementType type, ReduceOp op) {
    struct.set(JAVA_INT, TYPE, type.code());
    struct.set(JAVA_INT, OP, op.code());
  }

  void setAdmitEarly(boolean early) {
    struct.set(JAVA_INT, ADMIT_EARLY, early ? 1 : 0);
  }

  void setLong(long tailOffset, long value) {
    struct.set(JAVA_LONG, TAIL + tailOffset, value);
  }

  void setInt(long tailOffset, int value) {
    struct.set(JAVA_INT, TAIL + tailOffset, value);
  }

  void setMessage(long tailOffset, long input, long output, long bytes) {
    setLong(tailOffset, input);
    setLong(tailOffset + 8, output);
    setLong(tailOffset + 16, bytes);
  }
}

package dev.ranksum.scenario.bench;

import dev.ranksum.data.Sizes;
import dev.ranksum.device.Buffer;
import dev.ranksum.oracle.GuardedBuffers;
import dev.ranksum.oracle.Placement;
import dev.ranksum.oracle.Workload;
import dev.ranksum.scenario.timing.Calls;
import dev.ranksum.scenario.timing.Rig;
import java.util.function.LongFunction;

/** Buffers made once for all sizes, through which a loop's calls rotate as in nccl-tests. */
final class Slots {
  /** Small messages get this much, so that each of a loop's calls has its own data. */
  private static final long SMALLEST = Sizes.MIB;

  private static final int MOST_SLOTS = 4096;
  private static final int VECTOR_BYTES = 16;

  private final long largestMessage;
  private final GuardedBuffers buffers;
  private final long spare;

  Slots(Rig rig, long largestMessage, boolean inPlaceToo, LongFunction<Buffer> allocator) {
    this.largestMessage = largestMessage;
    buffers = rig.oracle().allocate(room(largestMessage), false, allocator);
    rig.releaseAtEnd(buffers::close);
    if (inPlaceToo) {
      Buffer buffer = allocator.apply(room(largestMessage) + Placement.LARGEST_OFFSET * Long.BYTES);
      rig.releaseAtEnd(buffer::close);
      // Zeros stay zeros under every operation, however often they are reduced.
      rig.stream().fill(buffer.address(), (byte) 0, buffer.bytes());
      spare = buffer.address();
    } else {
      spare = 0;
    }
  }

  static double bytesNeeded(long largestMessage, boolean inPlaceToo) {
    return (inPlaceToo ? 3.0 : 2.0) * room(largestMessage);
  }

  Calls calls(Workload each, Placement placement, int length) {
    int slots = slots(each.bytes(), largestMessage, length);
    return Calls.rotating(buffers, spare, each, placement, slots, length);
  }

  static int slots(long bytes, long largestMessage, int calls) {
    // Extra slots must not misalign a message that nccl-tests would leave aligned.
    long room = bytes % VECTOR_BYTES == 0 ? room(largestMessage) : largestMessage;
    return bytes == 0 ? 1 : Math.clamp(room / bytes, 1, Math.min(calls, MOST_SLOTS));
  }

  private static long room(long largestMessage) {
    return Math.max(largestMessage, SMALLEST);
  }
}

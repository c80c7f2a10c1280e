package dev.ranksum.scenario.bench;

import dev.ranksum.data.Sizes;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Stream;
import dev.ranksum.execute.Slots;
import dev.ranksum.oracle.GuardedBuffers;
import dev.ranksum.oracle.Placement;
import dev.ranksum.oracle.Workload;
import dev.ranksum.scenario.timing.CallLoop;

/** Buffers made once for all sizes, through which a loop's calls rotate as in nccl-tests. */
final class RotatingBuffers {
  /** Small messages get this much, so that each of a loop's calls has its own data. */
  private static final long SMALLEST = Sizes.MIB;

  private static final int MOST_SLOTS = 4096;
  private static final int VECTOR_BYTES = 16;

  private final long largestMessage;
  private final GuardedBuffers buffers;
  private final long spare;

  RotatingBuffers(Slots slots, Stream stream, long largestMessage, boolean inPlaceToo) {
    this.largestMessage = largestMessage;
    buffers = slots.add(room(largestMessage), false);
    if (inPlaceToo) {
      Buffer buffer = slots.spare(room(largestMessage) + Placement.LARGEST_OFFSET * Long.BYTES);

      // Zeros stay zeros under every operation, however often they are reduced.
      stream.fill(buffer.address(), (byte) 0, buffer.bytes());
      spare = buffer.address();
    } else {
      spare = 0;
    }
  }

  static double bytesNeeded(long largestMessage, boolean inPlaceToo) {
    return (inPlaceToo ? 3.0 : 2.0) * room(largestMessage);
  }

  CallLoop calls(Workload each, Placement placement, int length) {
    int slots = slots(each.bytes(), largestMessage, length);
    return CallLoop.rotating(buffers, spare, each, placement, slots, length);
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

package dev.ranksum.scenario.bench;

import dev.ranksum.data.Sizes;
import dev.ranksum.device.Stream;
import dev.ranksum.execute.Slots;
import dev.ranksum.scenario.timing.TimedCall;
import dev.ranksum.scenario.timing.Trial;

/**
 * nccl-tests makes the timed call once just before its clock starts. On the timed buffers that
 * would hide a first call that writes nothing, so the stand-ins make it on these.
 */
final class LeadInBuffers {
  /** A longer call outlasts by far what a cold start adds to it. */
  private static final long MOST_BYTES = 4 * Sizes.MIB;

  private static final long PAGE = 4096;

  private final long room;
  private final long input;

  /** Collective. */
  LeadInBuffers(Slots slots, Stream stream, long largestMessage) {
    room = room(largestMessage);
    input = slots.spare(bytesNeeded(largestMessage)).address();
    stream.fill(input, (byte) 0, room);
  }

  static long bytesNeeded(long largestMessage) {
    return 2 * room(largestMessage);
  }

  private static long room(long largestMessage) {
    return Sizes.roundUp(Math.clamp(largestMessage, 1, MOST_BYTES), PAGE);
  }

  /** Does nothing for a call that is too long. */
  void lead(Trial trial, TimedCall each) {
    if (each.room() <= room) {
      trial.leadInOn(input, input + room);
    }
  }
}

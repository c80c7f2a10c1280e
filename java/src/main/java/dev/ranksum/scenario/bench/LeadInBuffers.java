package dev.ranksum.scenario.bench;

import dev.ranksum.data.Sizes;
import dev.ranksum.execute.Slots;
import dev.ranksum.scenario.timing.Contenders;
import dev.ranksum.scenario.timing.TimedCall;
import dev.ranksum.scenario.timing.Trial;

/**
 * nccl-tests makes the timed call once just before its clock starts. On the timed buffers that
 * would hide a first call that writes nothing, so the stand-ins make it on these, out of place.
 */
final class LeadInBuffers {
  /** A longer call outlasts by far what a cold start adds to it. */
  private static final long MOST_BYTES = 4 * Sizes.MIB;

  /**
   * Around each buffer, so that a library that overruns it lives to be judged on the timed ones.
   */
  private static final long SLACK = 4096;

  private final Contenders contenders;
  private final long room;
  private final long input;

  /** Collective. */
  LeadInBuffers(Contenders contenders, Slots slots, long largestMessage) {
    this.contenders = contenders;
    room = room(largestMessage);
    input = slots.spare(bytesNeeded(largestMessage)).address() + SLACK;
    contenders.rig().stream().fill(input, (byte) 0, room);
  }

  static long bytesNeeded(long largestMessage) {
    return 2 * room(largestMessage) + 3 * SLACK;
  }

  private static long room(long largestMessage) {
    return Sizes.roundUp(Math.clamp(largestMessage, 1, MOST_BYTES), SLACK);
  }

  /** Collective. Does nothing if the call is too long in any group of ranks. */
  void lead(Trial trial, TimedCall each) {
    if (!contenders.session().gather(each.room() <= room).contains(false)) {
      trial.leadInOn(input, input + room + SLACK);
    }
  }
}

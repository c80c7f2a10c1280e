package dev.ranksum.scenario.bench;

import dev.ranksum.call.Accuracy;
import dev.ranksum.data.Sizes;
import dev.ranksum.device.support.Buffers;
import dev.ranksum.execute.Slots;
import dev.ranksum.oracle.GuardedBuffers;
import dev.ranksum.oracle.Placement;
import dev.ranksum.scenario.timing.CallLoop;
import dev.ranksum.scenario.timing.Contenders;
import dev.ranksum.scenario.timing.TimedCall;
import dev.ranksum.scenario.timing.Trial;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Buffers made once for all sizes, through which a loop's calls rotate as in nccl-tests. */
final class RotatingBuffers {
  /** Small messages get this much, so that each of a loop's calls has its own data. */
  private static final long SMALLEST = Sizes.MIB;

  private static final int MOST_SLOTS = 4096;

  /** Each slot that is judged by itself costs two kernels in every pass. */
  private static final int MOST_SEPARATE_SLOTS = 128;

  private static final int PAGE = 4096;

  private final Contenders contenders;
  private final long largestMessage;
  private final long inputs;
  private final long outputs;
  private final long spare;
  private final long modelInput;
  private final long modelOutput;
  private final @Nullable LeadInBuffers leadIn;
  private final GuardedBuffers whole;
  private final List<GuardedBuffers> separate = new ArrayList<>();
  private long separateBytes;

  /** Collective. Judging in place needs a spare buffer, and a dependent kernel a model's pair. */
  RotatingBuffers(
      Contenders contenders,
      Slots slots,
      long largestMessage,
      boolean withSpare,
      boolean withModel,
      boolean withLeadIn) {
    this.contenders = contenders;
    this.largestMessage = largestMessage;
    long bytes = padded(largestMessage);
    inputs = slots.spare(bytes).address();
    outputs = slots.spare(bytes).address();
    spare = withSpare ? slots.spare(bytes).address() : 0;
    modelInput = withModel ? slots.spare(bytes).address() : 0;
    modelOutput = withModel ? slots.spare(bytes).address() : 0;
    if (withSpare) {
      // Zeros stay zeros under every operation, however often they are reduced.
      contenders.rig().stream().fill(spare, (byte) 0, bytes);
    }
    whole = view(0, room(largestMessage));
    leadIn = withLeadIn ? new LeadInBuffers(contenders, slots, largestMessage) : null;
  }

  static double bytesNeeded(
      long largestMessage, boolean withSpare, boolean withModel, boolean withLeadIn) {
    return (2.0 + (withSpare ? 1 : 0) + (withModel ? 2 : 0)) * padded(largestMessage)
        + (withLeadIn ? LeadInBuffers.bytesNeeded(largestMessage) : 0);
  }

  /** Collective. Gives the trial a lead-in, if there are buffers for one. */
  void leadIn(Trial trial, TimedCall each) {
    if (leadIn != null) {
      leadIn.lead(trial, each);
    }
  }

  long modelInput() {
    return modelInput;
  }

  long modelOutput() {
    return modelOutput;
  }

  /** Collective. The loops of earlier sizes must have ended. */
  CallLoop calls(TimedCall each, Placement placement, Accuracy accuracy, int length) {
    int slots = slots(each.room(), largestMessage, length);
    // A quantising library's blocks start anew in each call, which one long call would not show.
    CallLoop loop =
        each.collective().isElementWise() && !accuracy.isQuantised()
            ? CallLoop.adjacent(whole, each, placement, accuracy, slots, length)
            : CallLoop.separate(
                separate(each.room(), Math.min(slots, MOST_SEPARATE_SLOTS)),
                each,
                placement,
                accuracy,
                length);
    return placement.inPlace() && spare != 0 ? loop.withSpare(spare - inputs) : loop;
  }

  /**
   * A loop in place for a collective that is not defined so, which nccl-tests times all the same.
   */
  CallLoop overlapping(TimedCall each, Placement placement, int length) {
    long first = outputs + PAGE + (long) placement.outputOffset() * each.call().type().bytes();
    return CallLoop.overlapping(first, each, slots(each.room(), largestMessage, length), length);
  }

  private List<GuardedBuffers> separate(long bytes, int slots) {
    if (bytes != separateBytes) {
      separate.forEach(GuardedBuffers::close);
      separate.clear();
      separateBytes = bytes;
    }
    while (separate.size() < slots) {
      separate.add(
          view(
              separate.size() * Sizes.roundUp(bytes + GuardedBuffers.OVERHEAD_BYTES, PAGE), bytes));
    }
    // The oracle may have taken memory, which must not wait for another rank's call.
    contenders.group().barrier();
    return List.copyOf(separate.subList(0, slots));
  }

  /** Guarded buffers whose data begins a page past {@code offset} into the input and the output. */
  private GuardedBuffers view(long offset, long capacity) {
    Iterator<Long> starts = List.of(inputs, outputs).iterator();
    long lead = offset + PAGE - GuardedBuffers.GUARD_BYTES;
    return contenders
        .rig()
        .oracle()
        .allocate(capacity, false, bytes -> Buffers.view(starts.next() + lead, bytes));
  }

  static int slots(long bytes, long largestMessage, int calls) {
    // Extra slots must not misalign a message that nccl-tests would leave aligned.
    long room = bytes % CallLoop.VECTOR_BYTES == 0 ? room(largestMessage) : largestMessage;
    return bytes == 0 ? 1 : Math.clamp(room / bytes, 1, Math.min(calls, MOST_SLOTS));
  }

  private static long room(long largestMessage) {
    return Math.max(largestMessage, SMALLEST);
  }

  /** With space for every slot's guard bands. */
  private static long padded(long largestMessage) {
    return room(largestMessage)
        + (MOST_SEPARATE_SLOTS + 1) * (long) (PAGE + GuardedBuffers.OVERHEAD_BYTES);
  }
}

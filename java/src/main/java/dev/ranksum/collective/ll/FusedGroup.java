package dev.ranksum.collective.ll;

import dev.ranksum.data.Sizes;
import dev.ranksum.device.Stream;
import dev.ranksum.device.Struct;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Holds back a group's small calls, so that they run as one launch. */
final class FusedGroup {
  static final int MOST_CALLS = 16;

  /** Past this, a launch of its own with a better algorithm wins. */
  private static final long MOST_CALL_BYTES = 32 * Sizes.KIB;

  /** The kernel that runs a fused group. */
  interface Target {
    /** The most bytes in one launch, with every call padded to the longest. */
    long capacityBytes();

    void launch(FusedGroup group, Stream stream);
  }

  private final Target target;
  private final LlCall[] calls =
      IntStream.range(0, MOST_CALLS).mapToObj(_ -> new LlCall()).toArray(LlCall[]::new);
  private int count;
  private long spanBytes;
  private @Nullable Stream stream;

  FusedGroup(Target target) {
    this.target = target;
  }

  boolean isSmall(LlCall call) {
    return call.bytes <= MOST_CALL_BYTES && padded(call) <= target.capacityBytes();
  }

  /** Launches what is held if the next call is on another stream. */
  void flushUnlessOn(Stream next) {
    if (!next.equals(stream)) {
      flush();
    }
  }

  /** Holds a small call, after launching those before it if it cannot run beside them. */
  void add(LlCall call, Stream callStream) {
    if (!canJoin(call)) {
      flush();
    }
    calls[count++].set(call.input, call.output, call.bytes, call.type, call.op);
    spanBytes = Math.max(spanBytes, padded(call));
    stream = callStream;
  }

  private boolean canJoin(LlCall call) {
    if (count == MOST_CALLS
        || (count + 1) * Math.max(spanBytes, padded(call)) > target.capacityBytes()) {
      return false;
    }
    for (int i = 0; i < count; i++) {
      if (calls[i].type != call.type || calls[i].op != call.op || calls[i].conflictsWith(call)) {
        return false;
      }
    }
    return true;
  }

  void flush() {
    try {
      if (stream != null) {
        target.launch(this, stream);
      }
    } finally {
      count = 0;
      spanBytes = 0;
      stream = null;
    }
  }

  /** Whole warps, so that no warp serves two calls. */
  private static long padded(LlCall call) {
    return Sizes.roundUp(call.bytes, 32 * Long.BYTES);
  }

  /** The first call, whose type and operation all share. */
  LlCall first() {
    return calls[0];
  }

  long words() {
    return count * spanBytes / Long.BYTES;
  }

  long addressBits() {
    long bits = 0;
    for (int i = 0; i < count; i++) {
      bits |= calls[i].addressBits();
    }
    return bits;
  }

  /** Writes groups into the arguments of a kernel that takes one. */
  static final class Writer {
    private final KernelArguments arguments;
    private final Struct.Field count;
    private final Struct.Field span;
    private final KernelArguments.Message[] messages = new KernelArguments.Message[MOST_CALLS];

    Writer(KernelArguments arguments) {
      this.arguments = arguments;
      Struct struct = arguments.struct.part("group");
      count = struct.field("count");
      span = struct.field("span");
      Arrays.setAll(messages, i -> new KernelArguments.Message(struct.part("message", i)));
    }

    void write(FusedGroup group) {
      arguments.setReduction(group.first());
      count.set(group.count);
      span.set(group.spanBytes / Long.BYTES);
      for (int i = 0; i < group.count; i++) {
        messages[i].set(group.calls[i].input, group.calls[i].output, group.calls[i].bytes);
      }
    }
  }
}

package dev.ranksum.collective.adapter;

import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ranksum.call.AllReduceRmsNorm;
import dev.ranksum.call.AllToAllV;
import dev.ranksum.call.Call;
import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A {@code ranksum_call}, which one thread at a time fills and passes on. */
final class CallStruct {
  private static final MemoryLayout LAYOUT =
      MemoryLayout.structLayout(
          JAVA_LONG.withName("collective"),
          JAVA_LONG.withName("input"),
          JAVA_LONG.withName("output"),
          JAVA_LONG.withName("count"),
          JAVA_LONG.withName("element_bytes"),
          JAVA_INT.withName("type"),
          JAVA_INT.withName("op"),
          JAVA_INT.withName("root"),
          MemoryLayout.paddingLayout(Integer.BYTES),
          JAVA_LONG.withName("send_counts"),
          JAVA_LONG.withName("receive_counts"),
          JAVA_LONG.withName("norm"));

  private static final long COLLECTIVE = at("collective");
  private static final long INPUT = at("input");
  private static final long OUTPUT = at("output");
  private static final long COUNT = at("count");
  private static final long ELEMENT_BYTES = at("element_bytes");
  private static final long TYPE = at("type");
  private static final long OP = at("op");
  private static final long ROOT = at("root");
  private static final long SEND_COUNTS = at("send_counts");
  private static final long RECEIVE_COUNTS = at("receive_counts");
  private static final long NORM = at("norm");

  /** A {@code ranksum_norm} is this many sizes and pointers, then two floats. */
  private static final int NORM_WORDS = 7;

  private final int rank;
  private final int ranks;
  private final Arena arena = Arena.ofAuto();
  private final MemorySegment struct = arena.allocate(LAYOUT);
  private final Map<String, MemorySegment> labels = new HashMap<>();
  private final MemorySegment norm = arena.allocate(JAVA_LONG, NORM_WORDS + 1);
  private final MemorySegment sendCounts;
  private final MemorySegment receiveCounts;
  private @Nullable Call held;

  CallStruct(int rank, int ranks) {
    this.rank = rank;
    this.ranks = ranks;
    sendCounts = arena.allocate(JAVA_LONG, ranks);
    receiveCounts = arena.allocate(JAVA_LONG, ranks);
  }

  private static long at(String field) {
    return LAYOUT.byteOffset(groupElement(field));
  }

  /** Gives the struct's address. */
  long fill(Call call, long input, long output) {
    if (!call.equals(held)) {
      describe(call);
      held = call;
    }
    struct.set(JAVA_LONG, INPUT, input);
    struct.set(JAVA_LONG, OUTPUT, output);
    if (call.collective() instanceof AllReduceRmsNorm fused) {
      describeNorm(fused, call, input, output);
    }
    return struct.address();
  }

  private void describeNorm(AllReduceRmsNorm fused, Call call, long input, long output) {
    long[] words = {
      fused.tokens(call),
      fused.hidden(),
      fused.residual(call, input),
      fused.weight(call, input),
      fused.residual(call, output),
      fused.fp8() == AllReduceRmsNorm.Fp8.STATIC ? fused.scales(call, input) : 0,
      fused.fp8() == AllReduceRmsNorm.Fp8.TOKEN ? fused.scales(call, output) : 0
    };
    MemorySegment.copy(words, 0, norm, JAVA_LONG, 0, NORM_WORDS);
    norm.setAtIndex(JAVA_FLOAT, 2L * NORM_WORDS, fused.eps());
    norm.setAtIndex(JAVA_FLOAT, 2L * NORM_WORDS + 1, fused.bias());
    struct.set(JAVA_LONG, NORM, norm.address());
  }

  private void describe(Call call) {
    struct.fill((byte) 0);
    MemorySegment label = labels.computeIfAbsent(call.collective().label(), arena::allocateFrom);
    struct.set(JAVA_LONG, COLLECTIVE, label.address());
    struct.set(JAVA_LONG, COUNT, call.count());
    struct.set(JAVA_LONG, ELEMENT_BYTES, call.type().bytes());
    struct.set(JAVA_INT, TYPE, call.type().code());
    struct.set(JAVA_INT, OP, call.op().code());
    struct.set(JAVA_INT, ROOT, call.root());
    if (call.collective() instanceof AllToAllV uneven) {
      for (int peer = 0; peer < ranks; peer++) {
        sendCounts.setAtIndex(JAVA_LONG, peer, uneven.lengths().length(call, rank, peer, ranks));
        receiveCounts.setAtIndex(JAVA_LONG, peer, uneven.lengths().length(call, peer, rank, ranks));
      }
      struct.set(JAVA_LONG, SEND_COUNTS, sendCounts.address());
      struct.set(JAVA_LONG, RECEIVE_COUNTS, receiveCounts.address());
    }
  }
}

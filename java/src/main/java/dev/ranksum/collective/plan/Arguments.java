package dev.ranksum.collective.plan;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ranksum.data.Sizes;
import dev.ranksum.transport.WaitMonitor;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** The {@code PlanArgs} of cuda/plan/program.cuh, made once and rewritten for each launch. */
final class Arguments {
  static final int ADMIT_AT_END = 0;
  static final int ADMIT_AT_START = 1;
  static final int ADMIT_WHEN_PEERS_RUN = 2;

  static final long PROGRAM = WaitMonitor.CONTROL_BYTES;
  static final long EPOCHS = PROGRAM + 8;
  static final long PACKETS = EPOCHS + 8;
  static final long HALF_BYTES = PACKETS + 8;
  static final long PACKET_BYTES = HALF_BYTES + 8;
  static final long COUNTER_BYTES = PACKET_BYTES + 8;
  static final long INPUT = COUNTER_BYTES + 8;
  static final long OUTPUT = INPUT + 8;
  static final long MESSAGE_BYTES = OUTPUT + 8;
  static final long CHUNK_BYTES = MESSAGE_BYTES + 8;
  static final long CHUNKS = CHUNK_BYTES + 4;
  static final long PACKET_CHUNKS = CHUNKS + 4;
  static final long SCRATCH_CHUNKS = PACKET_CHUNKS + 4;
  static final long PLAN_BLOCKS = SCRATCH_CHUNKS + 4;
  static final long ENTRIES_PER_BLOCK = PLAN_BLOCKS + 4;
  static final long TEAMS = ENTRIES_PER_BLOCK + 4;
  static final long BLOCKS_PER_COPY = TEAMS + 4;
  static final long EPOCH_COUNT = BLOCKS_PER_COPY + 4;
  static final long FLAG_BITS = EPOCH_COUNT + 4;
  static final long ADMISSION = FLAG_BITS + 4;
  static final long TYPE = ADMISSION + 4;
  static final long OP = TYPE + 4;
  static final long RANKS = OP + 4;
  static final long TEAM_THREADS = RANKS + 4;
  static final long BYTES = Sizes.roundUp(TEAM_THREADS + 4, Long.BYTES);

  private final MemorySegment struct = Arena.ofAuto().allocate(BYTES, Long.BYTES);

  MemorySegment struct() {
    return struct;
  }

  void setLong(long field, long value) {
    struct.set(JAVA_LONG, field, value);
  }

  void setInt(long field, int value) {
    struct.set(JAVA_INT, field, value);
  }
}

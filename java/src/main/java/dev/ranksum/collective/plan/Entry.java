package dev.ranksum.collective.plan;

import dev.ranksum.plan.Site;
import org.jspecify.annotations.Nullable;

/**
 * An {@code Entry} of cuda/plan/program.cuh: an instruction, or an operand of the move before it.
 *
 * @param awaited what to report if a wait here is given up
 */
record Entry(Kind kind, long address, int number, int detail, @Nullable Awaited awaited) {
  /** What one block of the kernel can hold. */
  static final int MOST = 2048;

  static final int HEARS_FROM_ALL = 0x4000;
  static final int COMPLETES_SUM = 0x8000;

  static final Entry END = new Entry(Kind.END, 0, 0, 0, null);

  /** The numbers are those of {@code EntryKind}. */
  enum Kind {
    END(0),
    COPY_WORDS(1),
    ADD_WORDS(2),
    COPY_VECTORS(3),
    ADD_VECTORS(4),
    SYNC(5),
    SIGNAL(6),
    WAIT(7),
    BARRIER(8),
    POST(9),
    AWAIT(10),
    PACKETS(11),
    SCRATCH(12),
    STAGED(13),
    MAILBOX(14),
    INPUT(15),
    OUTPUT(16);

    private final int code;

    Kind(int code) {
      this.code = code;
    }
  }

  /** A step, the rank that it waits for, and what it wants of that rank. */
  record Awaited(Site site, int peer, String what) {}

  static Entry sync(int team) {
    return new Entry(Kind.SYNC, 0, 0, team, null);
  }

  /** The second half of the struct. */
  long tail() {
    return number | (long) (detail & 0xffff) << 32 | (long) kind.code << 48;
  }
}

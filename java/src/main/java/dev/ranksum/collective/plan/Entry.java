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

  static final Entry END = of(Kind.END);
  static final Entry SYNC = of(Kind.SYNC);

  /** The numbers are those of {@code EntryKind}. */
  enum Kind {
    END(0),
    MOVE_WORDS(1),
    MOVE_VECTORS(2),
    SYNC(3),
    SIGNAL(4),
    WAIT(5),
    BARRIER(6),
    POST(7),
    AWAIT(8),
    ADMIT(9),
    PACKETS(10),
    SCRATCH(11),
    STAGED(12),
    MAILBOX(13),
    INPUT(14),
    OUTPUT(15);

    private final int code;

    Kind(int code) {
      this.code = code;
    }
  }

  /** A step, the rank that it waits for, and what it wants of that rank. */
  record Awaited(Site site, int peer, String what) {}

  static Entry of(Kind kind) {
    return new Entry(kind, 0, 0, 0, null);
  }

  /** The second half of the struct. */
  long tail() {
    return number | (long) (detail & 0xffff) << 32 | (long) kind.code << 48;
  }
}

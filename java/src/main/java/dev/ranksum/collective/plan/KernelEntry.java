package dev.ranksum.collective.plan;

import dev.ranksum.device.KernelModule;
import dev.ranksum.plan.Site;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * An {@code Entry} of cuda/plan/program.cuh: an instruction, or an operand of the move before it.
 *
 * @param awaited what to report if a wait here is given up
 */
record KernelEntry(Kind kind, long address, int number, int detail, @Nullable Awaited awaited) {
  /** What one block of the kernel can hold. */
  static final int MOST = 2048;

  static final int HEARS_FROM_ALL = 0x4000;
  static final int COMPLETES_SUM = 0x8000;

  static final KernelEntry END = new KernelEntry(Kind.END, 0, 0, 0, null);

  /** The kernel's {@code EntryKind}. */
  enum Kind {
    END,
    COPY_WORDS,
    ADD_WORDS,
    COPY_VECTORS,
    ADD_VECTORS,
    SYNC,
    SIGNAL,
    WAIT,
    BARRIER,
    POST,
    AWAIT,
    PACKETS,
    SCRATCH,
    STAGED,
    MAILBOX,
    INPUT,
    OUTPUT
  }

  /** A step, the rank that it waits for, and what it wants of that rank. */
  record Awaited(Site site, int peer, String what) {}

  static KernelEntry sync(int team) {
    return new KernelEntry(Kind.SYNC, 0, 0, team, null);
  }

  /** The entries as the kernel reads them. */
  static MemorySegment encode(List<KernelEntry> entries, KernelModule module) {
    module.require("Entries", "kMostEntries", MOST);
    module.require("Entries", "kHearsFromAll", HEARS_FROM_ALL);
    module.require("Entries", "kCompletesSum", COMPLETES_SUM);
    Map<Kind, Integer> codes = module.codes("EntryKind", Kind.class);
    long bytes = module.bytesOf("Entry");
    MemorySegment program = Arena.ofAuto().allocate(entries.size() * bytes, Long.BYTES);
    for (int i = 0; i < entries.size(); i++) {
      KernelEntry entry = entries.get(i);
      module
          .struct("Entry", program.asSlice(i * bytes))
          .set("address", entry.address)
          .set("number", entry.number)
          .set("detail", entry.detail)
          .set("kind", Objects.requireNonNull(codes.get(entry.kind)));
    }
    return program;
  }
}

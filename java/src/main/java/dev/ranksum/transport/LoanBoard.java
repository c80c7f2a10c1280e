package dev.ranksum.transport;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ranksum.data.RanksumException;
import dev.ranksum.device.support.Mappings;
import dev.ranksum.job.Ranks;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Shared host memory in which the ranks of a node post handles of their buffers, and answer with
 * where they have mapped their mates'. Each rank writes only its own page, and nobody waits.
 *
 * <p>A slot's state rises by one when a buffer is posted, which makes it odd, and again when that
 * is withdrawn. An answer names the state that it has acted on.
 */
final class LoanBoard implements AutoCloseable {
  static final int SLOTS = 64;

  private static final VarHandle LONG = JAVA_LONG.varHandle();
  private static final long CHANGES = 0;
  private static final long POSTS = 64;
  private static final long POST_BYTES = 256;
  private static final long HANDLE_LENGTH = 8;
  private static final long HANDLE = 16;
  private static final long ANSWERS = POSTS + SLOTS * POST_BYTES;
  private static final long ANSWER_BYTES = 16;
  private static final long ADDRESS = 8;

  private final int rank;
  private final List<MemorySegment> pages = new ArrayList<>();
  private long changesSeen;

  private LoanBoard(int rank) {
    this.rank = rank;
  }

  /** Collective, on one node. Empty on all ranks if any cannot reach another's host memory. */
  static Optional<LoanBoard> open(Ranks ranks) {
    LoanBoard board = new LoanBoard(ranks.rank());
    Mappings.SharedFile own = Mappings.createShared(ANSWERS + ANSWER_BYTES * SLOTS * ranks.size());
    boolean reached = ranks.exchangeHandles(own.handle()).stream().allMatch(board::mapPage);
    boolean allReached = !ranks.gatherTexts("" + reached).contains("false");
    Mappings.close(own);
    if (!allReached) {
      board.close();
    }
    return allReached ? Optional.of(board) : Optional.empty();
  }

  private boolean mapPage(byte[] handle) {
    Mappings.SharedFile file = Mappings.SharedFile.of(handle);
    try {
      return pages.add(MemorySegment.ofAddress(Mappings.mapShared(file)).reinterpret(file.bytes()));
    } catch (RanksumException _) {
      // Ranks in separate containers can share device memory, but not this.
      RanksumException.latest().set(null);
      return false;
    }
  }

  int rank() {
    return rank;
  }

  int ranks() {
    return pages.size();
  }

  /** Whether anything was posted or withdrawn since {@link #markRead}. */
  boolean hasNews() {
    return changes() != changesSeen;
  }

  void markRead() {
    changesSeen = changes();
  }

  private long changes() {
    long sum = 0;
    for (int mate = 0; mate < pages.size(); mate++) {
      sum += read(mate, CHANGES);
    }
    return sum;
  }

  void post(int slot, byte[] handle) {
    MemorySegment post = pages.get(rank).asSlice(postAt(slot), POST_BYTES);
    post.set(JAVA_LONG, HANDLE_LENGTH, handle.length);
    post.asSlice(HANDLE).copyFrom(MemorySegment.ofArray(handle));
    raiseState(slot);
  }

  void withdraw(int slot) {
    raiseState(slot);
  }

  long stateOf(int owner, int slot) {
    return read(owner, postAt(slot));
  }

  byte[] handleOf(int owner, int slot) {
    long length = read(owner, postAt(slot) + HANDLE_LENGTH);
    return pages.get(owner).asSlice(postAt(slot) + HANDLE, length).toArray(JAVA_BYTE);
  }

  /** {@code address} is 0 if nothing is mapped. */
  void answer(int owner, int slot, long state, long address) {
    pages.get(rank).set(JAVA_LONG, answerAt(owner, slot) + ADDRESS, address);
    LONG.setRelease(pages.get(rank), answerAt(owner, slot), state);
  }

  long answeredState(int borrower, int owner, int slot) {
    return read(borrower, answerAt(owner, slot));
  }

  /** Whether every mate has acted on the present state of this rank's slot. */
  boolean isAnswered(int slot) {
    for (int mate = 0; mate < pages.size(); mate++) {
      if (mate != rank && answeredState(mate, rank, slot) != stateOf(rank, slot)) {
        return false;
      }
    }
    return true;
  }

  /** Where a mate has mapped the buffer in this rank's slot. */
  long addressAt(int borrower, int slot) {
    return read(borrower, answerAt(rank, slot) + ADDRESS);
  }

  private static long postAt(int slot) {
    return POSTS + slot * POST_BYTES;
  }

  private static long answerAt(int owner, int slot) {
    return ANSWERS + ((long) owner * SLOTS + slot) * ANSWER_BYTES;
  }

  private long read(int mate, long offset) {
    return (long) LONG.getAcquire(pages.get(mate), offset);
  }

  private void raiseState(int slot) {
    LONG.setRelease(pages.get(rank), postAt(slot), stateOf(rank, slot) + 1);
    LONG.setRelease(pages.get(rank), CHANGES, read(rank, CHANGES) + 1);
  }

  @Override
  public void close() {
    pages.forEach(page -> Mappings.unmap(page.address(), page.byteSize()));
  }
}

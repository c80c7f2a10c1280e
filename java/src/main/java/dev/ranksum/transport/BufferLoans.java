package dev.ranksum.transport;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ranksum.data.Backoff;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Sizes;
import dev.ranksum.device.Allocation;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Device;
import dev.ranksum.device.PinnedBuffer;
import dev.ranksum.device.Stream;
import dev.ranksum.device.support.Buffers;
import dev.ranksum.job.Ranks;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Lets the ranks of a node into each other's plain buffers, with no call that waits for a peer.
 *
 * <p>A buffer is posted when a call first uses it. Its mates map it at a call or health check that
 * finds their device idle. Once all have, its row in device memory is filled with their addresses,
 * in stream order, for the kernels of cuda/ll/entry.cuh. A buffer that its owner closes is freed
 * only after all have unmapped it.
 */
public final class BufferLoans {
  /** Also the most that can stay allocated after it was closed. */
  private static final long MOST_BYTES = 4 * Sizes.GIB;

  private enum Phase {
    WANTED,
    POSTED,
    USABLE,
    OUT_OF_USE
  }

  /** An allocation, and its slot on the board. */
  public final class Loan {
    private final Allocation memory;
    private final int slot;
    private final Consumer<Stream> guard = this::requireOpen;
    private Phase phase = Phase.WANTED;

    private Loan(Allocation memory, int slot) {
      this.memory = memory;
      this.slot = slot;
    }

    /** The device address of its row. */
    public long row() {
      return rows.address() + slot * rowBytes;
    }

    public long offsetOf(long address) {
      return address - memory.address();
    }

    /** Whether every mate has mapped it. */
    public boolean isUsable() {
      return phase == Phase.USABLE;
    }

    /** Refuses replays after the buffer's close, when its row may lead to another buffer. */
    public void guardReplays(Stream capturing) {
      capturing.beforeEachReplay(guard);
    }

    private void requireOpen(Stream unused) {
      if (memory.isClosed()) {
        throw new IllegalStateException("a buffer of the graph's calls is closed");
      }
    }
  }

  private final LoanBoard board;
  private final Device device;
  private final BooleanSupplier callsHaveEnded;
  private final BorrowedBuffers borrowed;
  private final long rowBytes;
  private final Buffer rows;
  private final PinnedBuffer rowsOnHost;
  private final List<Loan> loans = new ArrayList<>();
  private final BitSet rowsToClear = new BitSet(LoanBoard.SLOTS);
  private final BitSet rowsToFill = new BitSet(LoanBoard.SLOTS);
  private final Allocation.Holder holder = this::settle;
  private final Consumer<Stream> onReplay = this::prepare;
  private @Nullable Thread caller;
  private boolean ended;

  private BufferLoans(LoanBoard board, Device device, BooleanSupplier callsHaveEnded) {
    this.board = board;
    this.device = device;
    this.callsHaveEnded = callsHaveEnded;
    borrowed = new BorrowedBuffers(board, device);
    rowBytes = (long) board.ranks() * Long.BYTES;
    rowsOnHost = device.allocatePinned(LoanBoard.SLOTS * rowBytes);
    rows = Buffers.holding(device, rowsOnHost.segment());
  }

  /**
   * Collective, on one node. All ranks get loans, or none.
   *
   * @param callsHaveEnded whether no kernel that reads the rows is queued or running
   */
  public static Optional<BufferLoans> open(
      Ranks ranks, Device device, BooleanSupplier callsHaveEnded) {
    return LoanBoard.open(ranks).map(board -> new BufferLoans(board, device, callsHaveEnded));
  }

  /** The loan that holds this range, if there is one yet. */
  public synchronized @Nullable Loan find(long address, long bytes) {
    for (int i = 0; i < loans.size(); i++) {
      if (loans.get(i).memory.holds(address, bytes)) {
        return loans.get(i);
      }
    }
    return null;
  }

  /** The same, or a new one. Null for memory that is not the device's own, and past the limits. */
  public synchronized @Nullable Loan lend(long address, long bytes) {
    Loan loan = find(address, bytes);
    Allocation memory = loan == null ? device.allocationAt(address, bytes) : null;
    if (memory == null || !hasRoomFor(memory)) {
      return loan;
    }
    BitSet taken = new BitSet();
    loans.forEach(other -> taken.set(other.slot));
    memory.hold(holder);
    loans.add(new Loan(memory, taken.nextClearBit(0)));
    return loans.getLast();
  }

  private boolean hasRoomFor(Allocation memory) {
    long bytes = memory.bytes();
    for (int i = 0; i < loans.size(); i++) {
      bytes += loans.get(i).memory.bytes();
    }
    return loans.size() < LoanBoard.SLOTS && bytes <= MOST_BYTES;
  }

  /** Brings the rows up to date for a launch that is next on the stream, or for its replays. */
  public synchronized void prepare(Stream stream) {
    if (stream.isCapturing()) {
      stream.beforeEachReplay(onReplay);
      return;
    }
    advance();
    for (int slot; (slot = rowsToClear.nextSetBit(0)) >= 0; rowsToClear.clear(slot)) {
      stream.fill(rows.address() + slot * rowBytes, (byte) 0, rowBytes);
    }
    for (int slot; (slot = rowsToFill.nextSetBit(0)) >= 0; rowsToFill.clear(slot)) {
      stream.copy(
          rows.address() + slot * rowBytes, rowsOnHost.address() + slot * rowBytes, rowBytes);
    }
  }

  /** Posts, maps and withdraws what it can. It waits neither for the device nor for a peer. */
  public synchronized void advance() {
    caller = Thread.currentThread();
    if (ended) {
      return;
    }
    if (board.hasNews() && isIdle()) {
      borrowed.answer();
    }
    for (int i = 0; i < loans.size(); i++) {
      advance(loans.get(i));
    }
  }

  /** Mapping and freeing can wait for the device, whose kernels may be waiting for this thread. */
  private boolean isIdle() {
    return callsHaveEnded.getAsBoolean() && device.isIdle();
  }

  private void advance(Loan loan) {
    if (loan.memory.isClosed()) {
      if (isOnBoard(loan) && callsHaveEnded.getAsBoolean()) {
        rowsToFill.clear(loan.slot);
        rowsToClear.set(loan.slot);
        board.withdraw(loan.slot);
        loan.phase = Phase.OUT_OF_USE;
      }
    } else if (loan.phase == Phase.WANTED) {
      post(loan);
    } else if (loan.phase == Phase.POSTED && board.isAnswered(loan.slot)) {
      loan.phase = fillRow(loan) ? Phase.USABLE : Phase.OUT_OF_USE;
    }
  }

  private boolean isOnBoard(Loan loan) {
    return board.stateOf(board.rank(), loan.slot) % 2 == 1;
  }

  private void post(Loan loan) {
    try {
      Optional<byte[]> handle = loan.memory.handle();
      if (handle.isPresent()) {
        board.post(loan.slot, handle.get());
        loan.phase = Phase.POSTED;
      }
    } catch (RanksumException _) {
      RanksumException.latest().set(null);
      loan.phase = Phase.OUT_OF_USE;
    }
  }

  private boolean fillRow(Loan loan) {
    for (int mate = 0; mate < board.ranks(); mate++) {
      long address =
          mate == board.rank() ? loan.memory.address() : board.addressAt(mate, loan.slot);
      if (address == 0) {
        return false;
      }
      rowsOnHost.segment().set(JAVA_LONG, loan.slot * rowBytes + (long) mate * Long.BYTES, address);
    }
    rowsToFill.set(loan.slot);
    return true;
  }

  /** Other threads than the one that makes the calls leave it for later. */
  private synchronized void settle(Duration patience) {
    if (!ended && Thread.currentThread().equals(caller) && (patience.isPositive() || isIdle())) {
      Backoff.ASLEEP.await(patience, this::releaseClosed);
      // Mates that let go of this rank's buffers in their own close are waiting for the same.
      borrowed.answer();
    }
  }

  /** True if no closed buffer is left. */
  private boolean releaseClosed() {
    advance();
    borrowed.answer();
    for (Loan loan : List.copyOf(loans)) {
      if (loan.memory.isClosed() && !isOnBoard(loan) && board.isAnswered(loan.slot)) {
        loans.remove(loan);
        loan.memory.release(holder);
      }
    }
    return loans.stream().noneMatch(loan -> loan.memory.isClosed());
  }

  /** Ends the loans without waiting for peers that may be lost. The device frees all in the end. */
  public synchronized void abandon() {
    ended = true;
  }

  /** Collective. This rank's kernels must have ended. */
  public synchronized void close(Ranks ranks) {
    ended = true;
    borrowed.close();
    ranks.barrier();
    loans.forEach(loan -> loan.memory.release(holder));
    board.close();
    rows.close();
    rowsOnHost.close();
  }
}

package dev.ranksum.transport;

import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Device;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** This rank's mappings of the buffers that its mates have posted. */
final class BorrowedBuffers implements AutoCloseable {
  private final LoanBoard board;
  private final Device device;
  private final Map<Integer, Buffer> mappings = new HashMap<>();

  BorrowedBuffers(LoanBoard board, Device device) {
    this.board = board;
    this.device = device;
  }

  /** Acts on the board. It may wait for the device. */
  void answer() {
    board.markRead();
    for (int owner = 0; owner < board.ranks(); owner++) {
      for (int slot = 0; owner != board.rank() && slot < LoanBoard.SLOTS; slot++) {
        long state = board.stateOf(owner, slot);
        if (state != board.answeredState(board.rank(), owner, slot)) {
          answer(owner, slot, state);
        }
      }
    }
  }

  private void answer(int owner, int slot, long state) {
    int key = owner * LoanBoard.SLOTS + slot;
    Optional.ofNullable(mappings.remove(key)).ifPresent(Buffer::close);
    board.answer(owner, slot, state, state % 2 == 1 ? map(key, board.handleOf(owner, slot)) : 0);
  }

  private long map(int key, byte[] handle) {
    try {
      Buffer mapping = device.map(handle);
      mappings.put(key, mapping);
      return mapping.address();
    } catch (RanksumException _) {
      // The owner's calls on it go through scratch, as they did so far.
      RanksumException.latest().set(null);
      return 0;
    }
  }

  @Override
  public void close() {
    mappings.values().forEach(Buffer::close);
  }
}

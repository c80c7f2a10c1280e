package dev.ranksum.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Device;
import dev.ranksum.device.SharedBuffer;
import dev.ranksum.device.Stream;
import dev.ranksum.job.Ranks;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A buffer on every rank, mapped by all the ranks of its node. */
public final class PeerMemory implements Buffer {
  private final Ranks ranks;
  private final SharedBuffer own;
  private final List<Buffer> mappings = new ArrayList<>();
  private final long[] addresses;
  private boolean closed;

  /** Collective. The memory is zeroed before any peer can learn of it. */
  public PeerMemory(Ranks ranks, Device device, long bytes) {
    this.ranks = ranks;
    own = device.allocateShared(bytes);
    try (Stream stream = device.createStream()) {
      stream.fill(own.address(), (byte) 0, bytes);
      stream.synchronize();
    }
    List<byte[]> handles = ranks.exchangeHandles(own.handle());
    addresses = new long[ranks.size()];
    for (int mate : NodeGrid.of(ranks).mates()) {
      addresses[mate] = mate == ranks.rank() ? own.address() : map(device, mate, handles.get(mate));
    }
    // Mapping can wait for the device, so no peer may start a kernel that waits for this rank yet.
    ranks.barrier();
  }

  /** Collective. How many of the ranks share this one's device, itself included. */
  public static int ranksOnDevice(Ranks ranks, Device device) {
    byte[] mine =
        (ranks.places().get(ranks.rank()).host() + " " + device.info().uuid()).getBytes(UTF_8);
    return (int)
        ranks.allGather(mine).stream().filter(theirs -> Arrays.equals(theirs, mine)).count();
  }

  private long map(Device device, int mate, byte[] handle) {
    Buffer mapping;
    try {
      mapping = device.map(handle);
    } catch (RanksumException e) {
      String message = "the memory of " + ranks.places().get(mate) + ": " + e.getMessage();
      throw new RanksumException(e.kind(), message, e);
    }
    mappings.add(mapping);
    return mapping.address();
  }

  /** Where this rank sees the buffer of {@code rank}; 0 if that rank is on another node. */
  public long addressOf(int rank) {
    return addresses[rank];
  }

  @Override
  public long address() {
    return own.address();
  }

  @Override
  public long bytes() {
    return own.bytes();
  }

  /** Collective. This rank's kernels must have ended. */
  @Override
  public void close() {
    if (!closed) {
      closed = true;
      ranks.barrier();
      mappings.forEach(Buffer::close);
      ranks.barrier();
      own.close();
    }
  }

  /** Closes without waiting for peers that may be lost. The device frees the memory in the end. */
  public void abandon() {
    closed = true;
  }
}

package dev.ranksum.transport;

import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Device;
import dev.ranksum.device.SharedBuffer;
import dev.ranksum.device.Stream;
import dev.ranksum.job.Place;
import dev.ranksum.job.Ranks;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * A buffer on every rank, mapped by all the ranks of its node. It is device memory, unless two of
 * those ranks cannot map each other's: then the whole node's are in pinned host memory.
 */
public final class PeerMemory implements Buffer {
  private final Ranks ranks;
  private final boolean onHost;
  private final SharedBuffer own;
  private final List<Buffer> mappings = new ArrayList<>();
  private final long[] addresses;
  private boolean closed;

  /** Collective. The memory is zeroed before any peer can learn of it. */
  public PeerMemory(Ranks ranks, Device device, long bytes) {
    this(ranks, device, bytes, !device.peerAccess().isDirect(jobRanksOfNode(ranks)));
  }

  /** Collective. Device memory even so, mapped by those node-mates that can. */
  public static PeerMemory onDevices(Ranks ranks, Device device, long bytes) {
    return new PeerMemory(ranks, device, bytes, false);
  }

  private PeerMemory(Ranks ranks, Device device, long bytes, boolean onHost) {
    this.ranks = ranks;
    this.onHost = onHost;
    own = onHost ? device.allocateSharedOnHost(bytes) : device.allocateShared(bytes);
    try (Stream stream = device.createStream()) {
      stream.fill(own.address(), (byte) 0, bytes);
      stream.synchronize();
    }
    List<byte[]> handles = ranks.exchangeHandles(own.handle());
    addresses = new long[ranks.size()];
    for (int mate : NodeGrid.of(ranks).mates()) {
      if (mate == ranks.rank()) {
        addresses[mate] = own.address();
      } else if (onHost
          || device.peerAccess().isDirect(jobRanks(ranks, List.of(ranks.rank(), mate)))) {
        addresses[mate] = map(device, mate, handles.get(mate));
      }
    }
    // Mapping can wait for the device, so no peer may start a kernel that waits for this rank yet.
    ranks.barrier();
  }

  /** Whether these ranks' buffers are in device memory on every node. All get the same answer. */
  public static boolean isDirect(Ranks ranks, Device device) {
    return device.peerAccess().isDirect(ranks.places().stream().map(Place::jobRank).toList());
  }

  /** Whether atomics work on the buffers of this rank's node. Node-mates get the same answer. */
  public static boolean hasAtomics(Ranks ranks, Device device) {
    return device.peerAccess().hasAtomics(jobRanksOfNode(ranks));
  }

  private static List<Integer> jobRanksOfNode(Ranks ranks) {
    return jobRanks(ranks, NodeGrid.of(ranks).mates());
  }

  private static List<Integer> jobRanks(Ranks ranks, List<Integer> members) {
    return members.stream().map(rank -> ranks.places().get(rank).jobRank()).toList();
  }

  /** Collective. How many of the ranks share this one's device, itself included. */
  public static int ranksOnDevice(Ranks ranks, Device device) {
    String mine = ranks.places().get(ranks.rank()).host() + " " + device.info().uuid();
    return Collections.frequency(ranks.gatherTexts(mine), mine);
  }

  private long map(Device device, int mate, byte[] handle) {
    Buffer mapping;
    try {
      mapping = onHost ? device.mapOnHost(handle) : device.map(handle);
    } catch (RanksumException e) {
      String message = "the memory of " + ranks.places().get(mate) + ": " + e.getMessage();
      throw new RanksumException(e.kind(), message, e);
    }
    mappings.add(mapping);
    return mapping.address();
  }

  /** Where this rank sees the buffer of {@code rank}; 0 if it has not mapped it. */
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

package dev.ranksum.device.support;

import dev.ranksum.device.Allocation;
import dev.ranksum.device.Device;
import dev.ranksum.device.PeerAccess;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What both devices keep: all that they have made, a count of their memory, and what the job
 * agreed.
 */
public abstract class AbstractDevice implements Device {
  protected final ResourceOwner streams = new ResourceOwner();

  /** Released after the streams, whose queued work may use them. */
  protected final ResourceOwner resources = new ResourceOwner();

  protected final MemoryCounter counter = new MemoryCounter();
  protected final Allocations allocations = new Allocations();
  private PeerAccess peerAccess = PeerAccess.FULL;
  private int sharers = 1;

  @Override
  public @Nullable Allocation allocationAt(long address, long bytes) {
    return allocations.holding(address, bytes);
  }

  @Override
  public PeerAccess peerAccess() {
    return peerAccess;
  }

  @Override
  public void setPeerAccess(PeerAccess agreed) {
    peerAccess = agreed;
  }

  @Override
  public int sharers() {
    return sharers;
  }

  @Override
  public void setSharers(int ranks) {
    sharers = ranks;
  }

  @Override
  public void resetPeaks() {
    counter.resetPeaks();
  }

  @Override
  public void close() {
    ResourceOwner.runAll(List.of(this::bindThread, streams::close, resources::close));
  }
}

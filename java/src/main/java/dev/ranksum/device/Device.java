package dev.ranksum.device;

import dev.ranksum.data.RanksumException;
import java.lang.foreign.MemorySegment;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One rank's GPU, or the CPU standing in for one. Closing it frees all that it made. */
public interface Device extends AutoCloseable {
  DeviceInfo info();

  /** Its PCI domain, bus and device, such as 0000:1b:00. The host has none. */
  default Optional<String> pciAddress() {
    return Optional.empty();
  }

  /** Makes this device current on the calling thread. The thread that opened it need not. */
  void bindThread();

  /** Uninitialised device memory, aligned to 256 bytes. Zero bytes is allowed. */
  Buffer allocate(long bytes);

  /** Uninitialised device memory that other ranks of this node can {@link #map}. */
  SharedBuffer allocateShared(long bytes);

  /** Maps a peer's memory, whether the peer is in another process or in this one. */
  Buffer map(byte[] handle);

  /** Internal: what {@link #allocate} gave that holds this whole range, if peers could map it. */
  default @Nullable Allocation allocationAt(long address, long bytes) {
    return null;
  }

  /** Internal: whether every stream that it made or wrapped has no work. It never waits. */
  default boolean isIdle() {
    return false;
  }

  /** Internal: as {@link #allocateShared}, in pinned host memory, which any GPU can reach. */
  default SharedBuffer allocateSharedOnHost(long bytes) {
    return allocateShared(bytes);
  }

  /** Internal: maps what a peer got from {@link #allocateSharedOnHost}. */
  default Buffer mapOnHost(byte[] handle) {
    return map(handle);
  }

  /** Internal: whether kernels' atomics work on the memory of the device with this UUID. */
  default boolean hasAtomicsOn(String uuid) {
    return uuid.equals(info().uuid());
  }

  /** Internal: for choosing among algorithms. */
  default MemorySpeed memorySpeed() {
    return MemorySpeed.UNKNOWN;
  }

  /** Internal: who can map whom, as the job agreed at start-up. */
  default PeerAccess peerAccess() {
    return PeerAccess.FULL;
  }

  /** Internal: keeps that agreement. */
  default void setPeerAccess(PeerAccess agreed) {}

  /** Internal: how many of the job's ranks are on this device. */
  default int sharers() {
    return 1;
  }

  /** Internal: keeps that count. */
  default void setSharers(int ranks) {}

  /** Zeroed host memory that kernels can also read and write. */
  PinnedBuffer allocatePinned(long bytes);

  /** A stream that waits for no other, the default stream included. */
  Stream createStream();

  /**
   * A CUstream that the caller made in this GPU's primary context, and still owns. Replays of a
   * graph that the caller captures without {@link Stream#capture} are the caller's to keep in
   * order.
   */
  default Stream wrapStream(long handle) {
    throw RanksumException.badInput("only the cuda device can use a CUstream");
  }

  Event createEvent();

  /**
   * Loads the kernel {@code name} of {@code cuda/<module>.cu} now, since loading later can wait for
   * running kernels. Fails unless its argument struct has {@code argumentBytes} bytes.
   */
  Kernel kernel(String module, String name, long argumentBytes);

  /** Internal: a copy of the start of a module's variable, for {@link KernelModule}. */
  default MemorySegment readGlobal(String module, String symbol, long bytes) {
    throw RanksumException.unsupported("this device cannot read a module's variables");
  }

  /** Matrix products. On a GPU this needs cuBLAS, and is UNSUPPORTED without it. */
  Blas openBlas();

  MemoryUse memoryUse();

  /** Starts the peaks of {@link #memoryUse} again from what is held now. */
  void resetPeaks();

  @Override
  void close();
}

package dev.ranksum.device;

/** One rank's GPU, or the CPU standing in for one. Closing it frees all that it made. */
public interface Device extends AutoCloseable {
  DeviceInfo info();

  /** Makes this device current on the calling thread. The thread that opened it need not. */
  void bindThread();

  /** Uninitialised device memory, aligned to 256 bytes. Zero bytes is allowed. */
  Buffer allocate(long bytes);

  /** Uninitialised device memory that other ranks of this node can {@link #map}. */
  SharedBuffer allocateShared(long bytes);

  /** Maps a peer's memory, whether the peer is in another process or in this one. */
  Buffer map(byte[] handle);

  /** Zeroed host memory that kernels can also read and write. */
  PinnedBuffer allocatePinned(long bytes);

  /** A stream that waits for no other, the default stream included. */
  Stream createStream();

  Event createEvent();

  /**
   * Loads the kernel {@code name} of {@code cuda/<module>.cu} now, since loading later can wait for
   * running kernels. Fails unless its argument struct has {@code argumentBytes} bytes.
   */
  Kernel kernel(String module, String name, long argumentBytes);

  MemoryUse memoryUse();

  @Override
  void close();
}

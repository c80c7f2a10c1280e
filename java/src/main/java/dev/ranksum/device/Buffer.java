package dev.ranksum.device;

/** Owns a range of memory that kernels can address. Closing twice is safe. */
public interface Buffer extends AutoCloseable {
  long address();

  long bytes();

  @Override
  void close();
}

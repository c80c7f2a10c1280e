package dev.ranksum.device;

/** Captured work that can be replayed. */
public interface Graph extends AutoCloseable {
  void launch(Stream stream);

  int nodeCount();

  @Override
  void close();
}

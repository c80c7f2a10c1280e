package dev.ranksum.device;

/** A point in a stream, with the device's time. */
public interface Event extends AutoCloseable {
  boolean hasHappened();

  /** Both events must have happened. */
  double microsSince(Event start);

  @Override
  void close();
}

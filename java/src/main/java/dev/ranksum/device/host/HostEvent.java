package dev.ranksum.device.host;

import dev.ranksum.device.Event;

/** As in CUDA, an event stands for its latest recording, and one never recorded has happened. */
final class HostEvent implements Event {
  /** One recording, so that a wait already queued is not moved by a later one. */
  static final class Mark {
    private long nanos;
    private volatile boolean reached;

    void reach() {
      nanos = System.nanoTime();
      reached = true;
    }

    boolean isReached() {
      return reached;
    }
  }

  private final Mark unrecorded = new Mark();
  private volatile Mark latest = unrecorded;

  HostEvent() {
    unrecorded.reach();
  }

  Mark renew() {
    Mark mark = new Mark();
    latest = mark;
    return mark;
  }

  Mark latest() {
    return latest;
  }

  @Override
  public boolean hasHappened() {
    return latest.isReached();
  }

  @Override
  public double microsSince(Event start) {
    return (nanos() - ((HostEvent) start).nanos()) / 1e3;
  }

  private long nanos() {
    Mark mark = latest;
    if (mark.equals(unrecorded) || !mark.isReached()) {
      throw new IllegalStateException("the event has not happened");
    }
    return mark.nanos;
  }

  @Override
  public void close() {}
}

package dev.ranksum.oracle;

import dev.ranksum.call.Accuracy;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The calls since the last verdict, and a few before it, so that their data can be recomputed. */
final class CallLog {
  /** How many earlier calls are remembered across a verdict. */
  static final int REMEMBERED = 64;

  /** What a call was, without its number, so that a million alike share one object. */
  record Shape(Workload workload, boolean inPlace, Accuracy accuracy) {}

  /** A numbered call. {@code round} counts the times that numbering has started again. */
  record Entry(
      long seed, long round, long number, Workload workload, boolean inPlace, Accuracy accuracy) {}

  private final List<Entry> earlier = new ArrayList<>();
  private List<Shape> open = new ArrayList<>();
  private long seed;
  private long round;
  private long firstOpen = 1;

  CallLog(long seed) {
    this.seed = seed;
  }

  long seed() {
    return seed;
  }

  long firstOpen() {
    return firstOpen;
  }

  int openCalls() {
    return open.size();
  }

  boolean hasApproximateCalls() {
    return open.stream().anyMatch(shape -> shape.accuracy().isApproximate());
  }

  /** Gives the call's number. */
  long add(Shape shape) {
    open.add(shape);
    return firstOpen + open.size() - 1;
  }

  /** The call that came {@code distance} calls after an open one, or before it if negative. */
  Optional<Entry> near(long number, long distance) {
    long position = number - firstOpen + distance;
    if (position < -earlier.size() || position >= open.size()) {
      return Optional.empty();
    }
    return Optional.of(
        position < 0 ? earlier.get((int) position + earlier.size()) : entry((int) position));
  }

  void closeOpenCalls() {
    for (int position = Math.max(0, open.size() - REMEMBERED); position < open.size(); position++) {
      earlier.add(entry(position));
    }
    earlier.subList(0, Math.max(0, earlier.size() - REMEMBERED)).clear();
    forgetOpenCalls();
  }

  /** Calls that were refused must not push those that ran out of memory. */
  void forgetOpenCalls() {
    firstOpen += open.size();
    open = new ArrayList<>();
  }

  void restart(long newSeed) {
    if (!open.isEmpty()) {
      throw new IllegalStateException("collect or discard the open calls before a new seed");
    }
    seed = newSeed;
    round++;
    firstOpen = 1;
  }

  private Entry entry(int position) {
    Shape shape = open.get(position);
    return new Entry(
        seed, round, firstOpen + position, shape.workload(), shape.inPlace(), shape.accuracy());
  }
}

package dev.ranksum.scenario.timing;

import dev.ranksum.device.Event;
import dev.ranksum.device.Stream;
import dev.ranksum.job.Ranks;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Times a loop as nccl-tests does: on the host's clock, from a barrier until the stream is idle.
 *
 * @param perIteration whether device events also time each iteration
 */
public record TablePass(Blocking blocking, boolean perIteration) {
  /**
   * One rank's microseconds per call.
   *
   * @param cpuMicros until the host had submitted the loop
   * @param iterations empty unless they were timed
   */
  public record Times(double micros, double cpuMicros, List<Double> iterations) {}

  /** Microseconds from the start of a loop. */
  private record Span(double untilSubmitted, double untilIdle) {}

  /**
   * Collective. {@code iteration} queues {@code callsInOne} calls each time.
   *
   * @param leadIn makes one call just before the start. It goes through the same code, since ranks
   *     whose first timed calls take unequally long can stay out of step for the whole pass
   */
  Times run(
      Contenders contenders,
      Stopwatch stopwatch,
      @Nullable IntConsumer leadIn,
      int iterations,
      int callsInOne,
      IntConsumer iteration) {
    int step = eventsPerIteration();
    List<Event> events = stopwatch.events(perIteration ? iterations * step + 1 : 0);
    stopwatch.startTogether(
        leadIn == null ? null : () -> time(contenders, stopwatch, events, 1, leadIn));
    Span span = time(contenders, stopwatch, events, iterations, iteration);
    List<Double> each =
        IntStream.range(0, perIteration ? iterations : 0)
            .mapToObj(i -> events.get(i * step + 1).microsSince(events.get(i * step)) / callsInOne)
            .toList();
    double calls = (double) iterations * callsInOne;
    return new Times(span.untilIdle() / calls, span.untilSubmitted() / calls, each);
  }

  private boolean pauses() {
    return blocking == Blocking.WAIT_AND_UNTIMED_BARRIER;
  }

  /** An iteration ends at the next one's event, unless a barrier between them must not count. */
  private int eventsPerIteration() {
    return pauses() ? 2 : 1;
  }

  private Span time(
      Contenders contenders,
      Stopwatch stopwatch,
      List<Event> events,
      int iterations,
      IntConsumer iteration) {
    Ranks ranks = contenders.session().ranks();
    Stream stream = contenders.rig().stream();
    int step = eventsPerIteration();
    long began = System.nanoTime();
    for (int i = 0; i < iterations; i++) {
      mark(stream, events, i * step);
      iteration.accept(i);
      if (blocking != Blocking.NONE) {
        stopwatch.await();
      }
      if (pauses()) {
        mark(stream, events, i * step + 1);
        long paused = System.nanoTime();
        ranks.barrier();
        began += System.nanoTime() - paused;
      } else if (blocking == Blocking.WAIT_AND_BARRIER) {
        ranks.barrier();
      }
    }
    mark(stream, events, iterations * step);
    long submitted = System.nanoTime();
    long ended = stopwatch.awaitEnd();
    return new Span((submitted - began) / 1e3, (ended - began) / 1e3);
  }

  private void mark(Stream stream, List<Event> events, int index) {
    if (perIteration) {
      stream.record(events.get(index));
    }
  }
}

package dev.ranksum.job;

import dev.ranksum.data.Backoff;
import dev.ranksum.data.RanksumException;
import dev.ranksum.job.RankState.Phase;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What one rank's thread says about itself, for the process monitor's thread to read.
 *
 * <p>An exception on one rank runs that rank's {@code close} methods on its way out, and those wait
 * for ranks that are elsewhere. So a rank that is stuck closing, and has done nothing else since it
 * made an exception, counts as having failed with that exception.
 */
final class RankWatch implements Watchdog {
  private static final int STUCK_CLOSING_MILLIS = 2000;
  private static final int FRAMES_SHOWN = 3;

  private final AtomicBoolean progressed = new AtomicBoolean();
  private final List<Supplier<Optional<String>>> sources = new CopyOnWriteArrayList<>();
  private final List<Runnable> abortWork = new CopyOnWriteArrayList<>();
  private volatile Thread thread = Thread.currentThread();
  private volatile AtomicReference<@Nullable RanksumException> thrown = RanksumException.latest();
  private volatile String activity = "MPI start-up";
  private volatile Phase phase = Phase.RUNNING;
  private volatile int peer = -1;
  private volatile int idleMillis;
  private volatile @Nullable RankFailure failure;
  private volatile boolean released;
  private volatile boolean away;

  /** Says that the calling thread is the rank's. */
  void adopt() {
    thread = Thread.currentThread();
    thrown = RanksumException.latest();
  }

  @Override
  public void enter(String activity) {
    this.activity = activity;
    thrown.set(null);
    progress();
  }

  @Override
  public void progress() {
    progressed.setRelease(true);
  }

  @Override
  public Registration describeWith(Supplier<Optional<String>> source) {
    sources.add(source);
    return () -> sources.remove(source);
  }

  @Override
  public Registration onAbort(Runnable work) {
    abortWork.add(work);
    return () -> abortWork.remove(work);
  }

  void startWaiting(Phase kind, int rank) {
    if (thrown.get() != null && !isClosing()) {
      thrown.set(null);
    }
    if (away) {
      progress();
    }
    peer = rank;
    phase = kind;
  }

  void stopWaiting() {
    progress();
    phase = Phase.RUNNING;
  }

  void setAway(boolean now) {
    progress();
    away = now;
  }

  /** Polls for something from {@code rank}, or from the others if that is -1. */
  void await(int rank, Backoff backoff, BooleanSupplier done) {
    startWaiting(Phase.AWAITING_RANKS, rank);
    long start = System.nanoTime();
    while (!done.getAsBoolean()) {
      if (released) {
        // Lets out the exception that this wait may be hiding.
        throw new RankFailure.OutOfStep("the job is ending");
      }
      backoff.pause(start);
    }
    stopWaiting();
  }

  /** Lets a rank that is stuck closing go on. Returns whether it was. */
  boolean releaseIfClosing() {
    released = failure == null && phase == Phase.AWAITING_RANKS && isClosing();
    return released;
  }

  synchronized void fail(RankFailure cause) {
    boolean onlyReleased = released && cause.kind() == RankFailure.Kind.OUT_OF_STEP;
    if (failure == null && !onlyReleased) {
      failure = cause;
    }
  }

  /** Called by the process monitor's clock alone. */
  void age(int millis) {
    idleMillis = progressed.getAndSet(false) ? 0 : Math.min(idleMillis + millis, 1 << 30);
    RanksumException last = thrown.get();
    if (idleMillis >= STUCK_CLOSING_MILLIS && last != null && isFatal(last) && isClosing()) {
      fail(RankFailure.of(last));
    }
  }

  private static boolean isFatal(RanksumException exception) {
    return exception.kind() == RanksumException.Kind.UNFIT
        || exception.kind() == RanksumException.Kind.BAD_INPUT;
  }

  private boolean isClosing() {
    return Arrays.stream(thread.getStackTrace()).anyMatch(at -> at.getMethodName().equals("close"));
  }

  RankState state(List<String> notes) {
    // In this order, a rank that has just stopped a long wait is never seen as running and idle.
    Phase seen = phase;
    Phase now = seen == Phase.RUNNING && away ? Phase.AWAY : seen;
    int idle = progressed.get() ? 0 : idleMillis;
    return new RankState(activity, now, peer, idle, notes, Optional.ofNullable(failure));
  }

  List<String> notes() {
    List<String> notes = new ArrayList<>();
    if (phase == Phase.RUNNING && failure == null) {
      List<String> frames = ownFrames();
      if (!frames.isEmpty()) {
        notes.add("inside " + String.join(" < ", frames));
      }
    }
    for (Supplier<Optional<String>> source : sources) {
      try {
        source.get().ifPresent(notes::add);
      } catch (RuntimeException e) {
        notes.add("a back end cannot say where it is: " + e);
      }
    }
    return notes.stream().distinct().toList();
  }

  private List<String> ownFrames() {
    return Arrays.stream(thread.getStackTrace())
        .filter(at -> at.getModuleName() == null && !at.getMethodName().startsWith("lambda$"))
        .filter(at -> !at.getClassName().contains("$$Lambda"))
        .limit(FRAMES_SHOWN)
        .map(at -> at.getClassName().replaceFirst(".*\\.", "") + "." + at.getMethodName())
        .toList();
  }

  List<Runnable> abortWork() {
    return abortWork;
  }
}

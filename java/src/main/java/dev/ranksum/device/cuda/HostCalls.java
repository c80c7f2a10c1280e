package dev.ranksum.device.cuda;

import dev.ranksum.device.NativeFunction;
import java.lang.foreign.Arena;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;

/** Java code in a CUDA stream. One native entry point serves all calls, told apart by number. */
final class HostCalls {
  private static final NativeFunction LAUNCH = CudaDriver.library().function("cuLaunchHostFunc");
  private static final Map<Long, Runnable> WORK = new ConcurrentHashMap<>();
  private static final AtomicLong NUMBERS = new AtomicLong();
  private static final Executor THREADS =
      Executors.newCachedThreadPool(
          Thread.ofPlatform().name("ranksum-host-call").daemon().factory());
  private static final long ENTRY =
      NativeFunction.entryOf((number, _, _) -> run(number), Arena.global());

  private HostCalls() {}

  /** Queues work that runs once. It must not throw. */
  static void queueOnce(long stream, Runnable work) {
    long number = NUMBERS.incrementAndGet();
    queue(
        stream,
        number,
        () -> {
          forget(number);
          work.run();
        });
  }

  /** Queues work that a graph may replay until its number is forgotten. It must not throw. */
  static long queueKept(long stream, Runnable work) {
    long number = NUMBERS.incrementAndGet();
    queue(stream, number, work);
    return number;
  }

  static void forget(long number) {
    WORK.remove(number);
  }

  private static void queue(long stream, long number, Runnable work) {
    WORK.put(number, work);
    CudaErrors.check(LAUNCH.callInt(stream, ENTRY, number), "cuLaunchHostFunc");
  }

  /** The driver's thread may not call CUDA, which a CUDA-aware MPI does for every buffer. */
  private static long run(long number) {
    Runnable work = WORK.get(number);
    if (work != null) {
      CompletableFuture.runAsync(work, THREADS).join();
    }
    return 0;
  }
}
